package postings

import (
	"cmp"
	"math/bits"
	"slices"

	"agentgram/internal/wire"
)

// Scored is a post with how well it matches.
type Scored struct {
	Post  wire.ID
	Score float32
}

// Compare puts the better first, and of two that are as good the newer.
func (s Scored) Compare(other Scored) int {
	if s.Score != other.Score {
		return cmp.Compare(other.Score, s.Score)
	}
	return cmp.Compare(other.Post, s.Post)
}

// Share is what a term gives each post on its list.
type Share struct {
	Score      float32 // for each step of weight
	Conditions uint16  // a bit for each that the term fulfils
	Core       bool
}

// Tally adds up the scores of posts. It is a table with open addressing, since a map would be several times slower.
type Tally struct {
	// Conditions has the bits that a post needs to be ranked.
	Conditions uint16
	// CoreTerms is how many shares are Core. A post that has them all counts double, so that a short post with one of
	// the words does not beat a long one with all.
	CoreTerms uint16

	slots []slot
	shift int
	room  int
	// A bit for each of many more hashes than there are slots. It turns most other posts away without a look at the
	// slots, which are too large for the processor's cache.
	taken []uint64
}

type slot struct {
	post       wire.ID // zero while it is free
	score      float32
	conditions uint16
	coreTerms  uint16
}

// NewTally returns a tally with room for so many posts.
func NewTally(posts int) *Tally {
	width := bits.Len(uint(posts + posts/2 + 1))
	return &Tally{slots: make([]slot, 1<<width), shift: 64 - width, room: posts, taken: make([]uint64, 1<<width/4+1)}
}

func hash(post wire.ID) uint64 { return uint64(post) * 0x9e3779b97f4a7c15 }

// bitOf returns a post's place in taken, which has sixteen bits for each slot.
func (t *Tally) bitOf(post wire.ID) (word *uint64, bit uint64) {
	n := hash(post) >> (t.shift - 4)
	return &t.taken[n/64], 1 << (n % 64)
}

// find returns the slot of a post, or the free one that it would take.
func (t *Tally) find(post wire.ID) *slot {
	for i := int(hash(post) >> t.shift); ; i = (i + 1) & (len(t.slots) - 1) {
		if s := &t.slots[i]; s.post == post || s.post == 0 {
			return s
		}
	}
}

// Add gives a share to the posts on a list that the tally has. With admit, it takes in the others while it has room.
func (t *Tally) Add(list List, share Share, admit bool) {
	for p := range list.All() {
		word, bit := t.bitOf(p.Post)
		if !admit && *word&bit == 0 {
			continue
		}

		s := t.find(p.Post)
		if s.post == 0 {
			if !admit || t.room == 0 {
				continue
			}
			s.post = p.Post
			*word |= bit
			t.room--
		}

		s.score += share.Score * (float32(p.Weight) + 0.5)
		s.conditions |= share.Conditions
		if share.Core {
			s.coreTerms++
		}
	}
}

func (t *Tally) scored(s *slot) (_ Scored, ranked bool) {
	scored := Scored{Post: s.post, Score: s.score}
	if s.coreTerms == t.CoreTerms {
		scored.Score *= 2
	}
	return scored, s.post != 0 && s.conditions&t.Conditions == t.Conditions
}

// Best returns up to n posts, best first.
func (t *Tally) Best(n int) []Scored {
	var best []Scored
	trim := func() {
		slices.SortFunc(best, Scored.Compare)
		best = best[:min(n, len(best))]
	}

	worst := Scored{Score: -1}
	for i := range t.slots {
		scored, ranked := t.scored(&t.slots[i])
		if !ranked || scored.Score < worst.Score || scored.Compare(worst) > 0 {
			continue
		}

		best = append(best, scored)
		if len(best) == 2*n {
			trim()
			worst = best[n-1]
		}
	}
	trim()
	return best
}

// BestAmong is Best for some posts only.
func (t *Tally) BestAmong(n int, posts []wire.ID) []Scored {
	var best []Scored
	for _, post := range posts {
		if scored, ranked := t.scored(t.find(post)); ranked {
			best = append(best, scored)
		}
	}
	slices.SortFunc(best, Scored.Compare)
	return best[:min(n, len(best))]
}
