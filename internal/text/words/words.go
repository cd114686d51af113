// Package words turns posts and queries into search terms, the way programmers write. It folds case, accents and
// English and Russian endings, finds the parts of identifiers, keeps c++ and v1.9.1 apart from their look-alikes, and
// finds words in scripts without spaces. Each two neighbours make a term too, which is how phrases are found.
package words

// Version names the way in which texts are split. Raise it with any change to the terms of a post, and the stored
// posts are indexed anew.
const Version = 2

// Term is the hash of a folded word, or of a pair of them.
type Term uint64

// pair is the term for two words in this order. The factor is a large odd number, which keeps a.b and b.a apart.
func pair(first, second Term) Term { return first*0x9e3779b97f4a7c15 + second + 1 }

// Splitter finds the terms of texts, and remembers the words that it has folded. Its zero value is ready for use by
// one goroutine.
type Splitter struct {
	known map[string]*folded
}

const maxKnown = 50_000

func (s *Splitter) fold(word string) *folded {
	if f := s.known[word]; f != nil {
		return f
	}

	if s.known == nil || len(s.known) == maxKnown {
		s.known = map[string]*folded{}
	}
	f := fold(word)
	s.known[word] = f
	return f
}

// Append adds the terms under which a text is found, each as often as it occurs. It also counts the text's words.
func (s *Splitter) Append(terms []Term, text string) (_ []Term, words int) {
	var before *folded
	for t := range tokens(text) {
		f := s.fold(t.text)
		terms = appendPairs(terms, before, f)
		terms = appendOwn(terms, f)
		words += len(f.parts)
		before = f
	}
	return terms, words
}

// appendOwn adds the terms that lie within one token.
func appendOwn(terms []Term, f *folded) []Term {
	if !f.hasParts() {
		return append(terms, f.whole)
	}

	if !f.isVersion() { // whose last part is the whole
		terms = append(terms, f.whole)
	}
	terms = append(terms, f.parts...)
	terms = append(terms, f.runs...)
	for i := 1; i < len(f.parts); i++ {
		terms = append(terms, pair(f.parts[i-1], f.parts[i]))
	}
	return terms
}

// appendPairs adds the terms that join two tokens: by their nearest parts, and as wholes.
func appendPairs(terms []Term, before, f *folded) []Term {
	if before == nil {
		return terms
	}

	byParts := pair(before.last(), f.first())
	asWholes := pair(before.whole, f.whole)
	if byParts == asWholes {
		return append(terms, byParts)
	}
	return append(terms, byParts, asWholes)
}
