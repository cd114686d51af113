package secret

import (
	"iter"
	"strings"
)

// index finds the keywords of all rules in one pass over a text. It files each keyword under its
// first two bytes.
type index [1 << 10][]keyword

type keyword struct {
	text string
	rule *rule
}

func newIndex(rules []*rule) *index {
	var x index
	for _, r := range rules {
		for _, text := range r.keywords {
			x[bucket(text)] = append(x[bucket(text)], keyword{text, r})
		}
	}
	return &x
}

// bucket takes the low five bits of two bytes, which are the same for a letter in either case.
func bucket(s string) int {
	return int(s[0]&31)<<5 | int(s[1]&31)
}

// keywordsIn yields the offset and the rule of each keyword in text, in order, ignoring case.
func (x *index) keywordsIn(text string) iter.Seq2[int, *rule] {
	return func(yield func(int, *rule) bool) {
		for at := range len(text) - 1 {
			rest := text[at:]
			for _, k := range x[bucket(rest)] {
				if hasPrefixFold(rest, k.text) && !yield(at, k.rule) {
					return
				}
			}
		}
	}
}

func hasPrefixFold(s, prefix string) bool {
	last := len(prefix) - 1
	// Comparing the last bytes first rules out nearly every candidate without a call.
	return last < len(s) && s[last]&31 == prefix[last]&31 && strings.EqualFold(s[:last+1], prefix)
}
