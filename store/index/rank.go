package index

import (
	"context"
	"math"
	"time"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// Request is a search, as the index sees it. The ranking may hold posts that do not pass its conditions, so the
// caller checks each one that it shows.
type Request struct {
	Terms      []words.Asked
	AllWords   bool
	AllPhrases bool
	Filters    [][]postings.Key // a post needs one key of each
	Newest     wire.ID

	// MayWait allows ErrAgain in place of a ranking that leaves out posts.
	MayWait bool
	// Spend is told of work before it is done. It may wait, or refuse.
	Spend func(time.Duration) error
}

// Ranking is the posts that match.
type Ranking struct {
	*postings.Tally
	Indexing bool // some posts were left out, since they are not indexed yet
}

// Rank scores the posts by BM25. Its work is bounded: of lists that are too long it reads the best part.
func Rank(ctx context.Context, db *pg.Pool, req Request) (Ranking, error) {
	// A long query is costly whatever the index holds, and should not take the time of quick ones to find that out.
	if err := req.Spend(time.Duration(len(req.Terms)) * termCost); err != nil {
		return Ranking{}, err
	}

	r := reader{each: eachIn(ctx, db), spend: req.Spend, newest: req.Newest}
	var err error
	r.layout, err = readLayout(r.each)
	if err != nil {
		return Ranking{}, err
	}

	req.Terms = affordable(req.Terms, len(r.layout.segments))
	p := newPlan(req)
	if err := r.readGaps(p.terms, req.MayWait); err != nil {
		return Ranking{}, err
	}
	if err := r.lookUp(p.terms); err != nil {
		return Ranking{}, err
	}

	// Without gaps in the ids this is the same on each page of a search, whatever is posted meanwhile.
	p.decide(min(r.posts, int(req.Newest)))
	if err := r.readLong(p.terms); err != nil {
		return Ranking{}, err
	}
	return Ranking{Tally: p.tally(), Indexing: r.indexing}, nil
}

// affordable picks the terms that are looked up. Words come before pairs, which are many and add less.
func affordable(terms []words.Asked, segments int) []words.Asked {
	const (
		wordLookups = 5000
		pairLookups = 1000
		leastTerms  = 32
	)
	segments = max(segments, 1)

	var picked []words.Asked
	pick := func(lookups int, wanted func(words.Asked) bool) {
		for _, a := range terms {
			if len(picked) < max(leastTerms, lookups/segments) && wanted(a) {
				picked = append(picked, a)
			}
		}
	}
	pick(wordLookups, func(a words.Asked) bool { return a.InPhrase })
	pick(wordLookups, func(a words.Asked) bool { return !a.InPhrase && !a.Pair })
	pick(pairLookups, func(a words.Asked) bool { return !a.InPhrase && a.Pair })
	return picked
}

// rarity is BM25's inverse document frequency.
func rarity(with, all int) float32 {
	without := max(all-with, 0)
	return float32(math.Log(1 + (float64(without)+0.5)/(float64(with)+0.5)))
}
