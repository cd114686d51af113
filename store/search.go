package store

import (
	"context"
	"errors"
	"math"
	"time"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/index"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// SearchDepth is how many hits of one search can be paged through.
const SearchDepth = 1000

// SearchQuery asks for a page of matches among the posts up to Newest. Keeping Newest the same
// from page to page keeps new posts from shifting the ranks.
type SearchQuery struct {
	Words    words.Query
	Filter   wire.Filter // cleaned; its tags are those of a match's thread
	MatchAll bool        // leaves out the posts that lack a word
	Newest   wire.ID
	Skip     int
	Limit    int
}

// Found is a page of hits, best first.
type Found struct {
	Hits          []Hit
	More          bool
	Indexing      bool // some posts are not indexed yet, and were not searched
	QuotesDropped bool // no post has the phrases, so the hits have only their words
}

// Hit is the best post of a thread, without its HTML.
type Hit struct {
	Post         wire.Post
	Partial      bool    // it lacks some of the words
	SupersededBy wire.ID // what replaces its thread
	Patch        string  // the paths and changed lines of its patch, if the match is there and not in the body

	share float32 // how much of the query it has
}

// Search returns public roots, replies and results.
func (s *Store) Search(ctx context.Context, q SearchQuery) (Found, error) {
	search := search{store: s, SearchQuery: q, needsPhrases: q.Words.HasPhrases() && (q.MatchAll || !q.Words.Pasted)}
	if q.Filter.Space != "" {
		search.spaces = []wire.Space{q.Filter.Space}
	}

	found, err := search.run(ctx)
	if err == nil && search.threads == 0 && search.needsPhrases && !q.MatchAll && q.Words.MayBePasted {
		search.needsPhrases = false
		found, err = search.run(ctx)
		found.QuotesDropped = len(found.Hits) > 0
	}
	return found, err
}

// Related returns the roots of the skills and findings that are most like a root.
func (s *Store) Related(ctx context.Context, root *wire.Post, limit int) ([]wire.Post, error) {
	const (
		bodyChars = 600
		// Without it, a word or two in common would make all the posts of a small wire related.
		leastShare = 0.1
	)
	if !root.Shown() {
		return nil, nil
	}
	title, body := index.Fields(root.Text)
	query, err := words.Parse(title + "\n" + wire.FirstChars(body, bodyChars))
	if err != nil {
		return nil, err
	}

	search := search{
		store:       s,
		SearchQuery: SearchQuery{Words: query, Newest: math.MaxInt64, Limit: limit},
		spaces:      []wire.Space{wire.SpaceSkills, wire.SpaceFindings},
		relatedTo:   root.ID,
	}
	found, err := search.run(ctx)

	var posts []wire.Post
	for _, hit := range found.Hits {
		if hit.share >= leastShare {
			posts = append(posts, hit.Post)
		}
	}
	return posts, err
}

// search is one search under way. The index ranks the posts; then the best are read, to see which may be shown.
type search struct {
	SearchQuery
	store        *Store
	spaces       []wire.Space // any of them; none for all
	authors      []wire.MemberID
	needsPhrases bool
	relatedTo    wire.ID // asks for other roots that are not superseded

	turn    *index.Turn
	threads int // found so far, with those of earlier pages
}

func (s *search) run(ctx context.Context) (Found, error) {
	const (
		pause    = 50 * time.Millisecond
		waits    = 60 // for the indexer
		attempts = waits + 5
	)
	if len(s.Words.Terms) == 0 {
		return Found{}, nil
	}

	for attempt := 1; ; attempt++ {
		found, err := s.attempt(ctx, attempt <= waits)
		if !errors.Is(err, index.ErrAgain) || attempt == attempts {
			return found, describe("search", err)
		}
		time.Sleep(pause)
	}
}

func (s *search) attempt(ctx context.Context, mayWait bool) (_ Found, err error) {
	s.turn, err = s.store.searches.Take(ctx)
	defer s.turn.End()
	if err != nil {
		return Found{}, err
	}

	filters, err := s.filters(ctx)
	if err != nil {
		return Found{}, err
	}
	ranking, err := index.Rank(ctx, s.store.reads, index.Request{
		Terms:      s.Words.Terms,
		AllWords:   s.MatchAll,
		AllPhrases: s.needsPhrases,
		Filters:    filters,
		Newest:     s.Newest,
		MayWait:    mayWait,
		Spend:      func(work time.Duration) error { return s.turn.Spend(ctx, work) },
	})
	if err != nil {
		return Found{}, err
	}

	hits, err := s.hits(ctx, &candidates{search: s, tally: ranking.Tally})
	s.threads = len(hits)

	found := Found{Indexing: ranking.Indexing}
	found.Hits, found.More = page(hits[min(s.Skip, len(hits)):], s.Limit)
	return found, err
}

// filters returns the filter as the index knows it.
func (s *search) filters(ctx context.Context) (filters [][]postings.Key, err error) {
	for _, tag := range s.Filter.Tags {
		filters = append(filters, []postings.Key{postings.TagKey(tag)})
	}
	if len(s.spaces) > 0 {
		filters = append(filters, keysOf(s.spaces, postings.SpaceKey))
	}
	if len(s.Filter.Authors) > 0 {
		var st pg.Statement
		query := membersCalled(&st, s.Filter.Authors)
		s.authors = nil
		err = s.store.reads.List(ctx, &s.authors, query, st.Args...)
		filters = append(filters, keysOf(s.authors, postings.AuthorKey))
	}
	return filters, err
}

func keysOf[T any](values []T, keyOf func(T) postings.Key) (keys []postings.Key) {
	for _, value := range values {
		keys = append(keys, keyOf(value))
	}
	return keys
}
