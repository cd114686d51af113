package index

import (
	"cmp"
	"slices"

	"agentgram/internal/text/words"
	"agentgram/store/postings"
)

// What one search may read, in postings.
const (
	// Of one term, the start of its list is its best posts.
	admittedOfOneTerm = 10_000
	// A query with many terms has rare ones among them, so it needs fewer candidates.
	admittedOfFewTerms  = 100_000
	admittedOfManyTerms = 25_000
	fewTerms            = 8
	// Other conditions may leave few of the candidates.
	admittedToBeChecked = 200_000

	// Postings that only add to candidates, or hold them to a phrase or a filter, cost far less.
	scored  = 350_000
	checked = 1_200_000
)

// A word is common if over a fifth of the posts have it. Fewer posts than a page of hits are never too many.
const (
	commonShare = 5
	commonPosts = 20
)

// plan decides which lists a search reads, and what each counts.
type plan struct {
	Request
	terms   []*term // those of Request.Terms in the same order, and then the filters'
	filters []condition

	// What decide has found.
	admitted  int    // postings that make candidates
	checks    uint16 // a bit for each condition that is checked
	coreTerms uint16
}

// condition is terms of which a post needs one.
type condition []*term

func (c condition) posts() (posts int) {
	for _, t := range c {
		posts += t.posts
	}
	return posts
}

func newPlan(req Request) *plan {
	p := &plan{Request: req}
	for _, asked := range req.Terms {
		p.terms = append(p.terms, &term{key: postings.KeyOf(asked.Term)})
	}
	for _, keys := range req.Filters {
		var filter condition
		for _, key := range keys {
			filter = append(filter, &term{key: key})
		}
		p.terms = append(p.terms, filter...)
		p.filters = append(p.filters, filter)
	}
	return p
}

// decide takes the candidates from the narrowest condition, checks them against the others, and scores them by as many
// of the remaining terms as it can, the rarest first. The terms must have been counted, among so many posts.
func (p *plan) decide(posts int) {
	conditions := p.conditions(posts)
	slices.SortStableFunc(conditions, func(a, b condition) int { return cmp.Compare(a.posts(), b.posts()) })

	p.admitted = want(conditions[0], p.room(len(conditions)))
	for _, t := range conditions[0] {
		t.admit = t.wanted > 0
	}
	if p.admitted == 0 {
		return
	}

	p.checks = check(conditions[1:])
	want(p.terms[:len(p.Terms)], scored)

	for i, asked := range p.Terms {
		t := p.terms[i]
		t.share.Score = asked.Weight * rarity(t.posts, posts)
		t.share.Core = asked.Core && t.wanted == 1
		if t.share.Core {
			p.coreTerms++
		}
	}
}

// tally adds up the lists, once they have been read.
func (p *plan) tally() *postings.Tally {
	tally := postings.NewTally(p.admitted)
	tally.Conditions = p.checks
	tally.CoreTerms = p.coreTerms

	// The candidates must all be in before the other lists can add to them.
	for _, admit := range []bool{true, false} {
		for _, t := range p.terms {
			if t.admit != admit || t.wanted == 0 {
				continue
			}
			for _, list := range t.lists {
				tally.Add(list, t.share, admit)
			}
		}
	}
	return tally
}

// conditions returns at least one.
func (p *plan) conditions(posts int) []condition {
	isCommon := func(i int) bool {
		with := p.terms[i].posts
		return p.Terms[i].Common || with > commonPosts && with > posts/commonShare
	}

	// A query of common words finds the posts that have them all. Beside a rare word they only add to a score.
	onlyCommon := true
	for i, asked := range p.Terms {
		onlyCommon = onlyCommon && (!asked.Core || isCommon(i))
	}

	var conditions []condition
	var telling, rare condition
	for i, asked := range p.Terms {
		if p.requires(asked, onlyCommon) {
			conditions = append(conditions, condition{p.terms[i]})
		}
		if asked.Telling {
			telling = append(telling, p.terms[i])
		}
		if asked.Telling && !isCommon(i) {
			rare = append(rare, p.terms[i])
		}
	}

	switch {
	case len(conditions) > 0:
	case onlyCommon || p.AllWords || p.AllPhrases:
		conditions = append(conditions, telling)
	default:
		conditions = append(conditions, rare)
	}
	return append(conditions, p.filters...)
}

func (p *plan) requires(asked words.Asked, onlyCommon bool) bool {
	return asked.InPhrase && p.AllPhrases || asked.InWord && (p.AllWords || onlyCommon && asked.Core)
}

// room is how many postings may become candidates.
func (p *plan) room(conditions int) int {
	switch {
	case conditions > 1:
		return admittedToBeChecked
	case len(p.Terms) == 1:
		return admittedOfOneTerm
	case len(p.Terms) <= fewTerms:
		return admittedOfFewTerms
	}
	return admittedOfManyTerms
}

// want asks for up to so many postings of the terms that are not asked for yet, the rarest first. It returns how many.
// A list that does not fit is cut only if the others have left most of the room.
func want(terms []*term, room int) (wanted int) {
	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(a, b *term) int { return cmp.Compare(a.posts, b.posts) })

	for _, t := range terms {
		switch left := room - wanted; {
		case t.wanted > 0:
		case t.posts <= left:
			t.wanted = 1
			wanted += t.posts
		case left > room/2:
			t.wanted = float64(left) / float64(t.posts)
			wanted = room
		}
	}
	return wanted
}

// check asks for the conditions that can be read whole, and returns a bit for each.
func check(conditions []condition) (bits uint16) {
	room := checked
	bit := uint16(1)
	for _, c := range conditions {
		room -= c.posts()
		if room < 0 || bit == 0 {
			break
		}

		for _, t := range c {
			t.wanted = 1
			t.share.Conditions |= bit
		}
		bits |= bit
		bit <<= 1
	}
	return bits
}
