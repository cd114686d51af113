package words

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// sequence is the terms of a text in their order, as bytes in which another sequence can be looked for.
type sequence struct{ wholes, parts []byte }

func (s *sequence) add(f *folded) {
	s.wholes = binary.BigEndian.AppendUint64(s.wholes, uint64(f.whole))
	for _, part := range f.parts {
		s.parts = binary.BigEndian.AppendUint64(s.parts, uint64(part))
	}
}

// addBreak keeps a phrase from running on from one text into the next.
func (s *sequence) addBreak() { s.add(&folded{parts: []Term{0}}) }

func (s *sequence) contains(phrase sequence) bool {
	return bytes.Contains(s.wholes, phrase.wholes) || bytes.Contains(s.parts, phrase.parts)
}

const (
	maxPhrases = 16 // more quotes than these are pasted
	fewWords   = 2  // so many words beside a phrase are typed, whatever stands between them
)

// readQuotes finds the phrases.
func (q *Query) readQuotes(typed string) {
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(typed), `"`)

	// Every second piece stands between quotes.
	var quoted, outside []string
	for i, piece := range pieces {
		if i%2 == 1 && i < len(pieces)-1 {
			quoted = append(quoted, piece)
		} else {
			outside = append(outside, piece)
		}
	}
	if len(quoted) > maxPhrases {
		return
	}
	for _, phrase := range quoted {
		q.addPhrase(phrase)
	}

	q.judgeQuotes(quoted, strings.Join(outside, " "))
}

// errorWords are those by which a message says that something is wrong.
var errorWords = sync.OnceValue(func() wordSet {
	return newWordSet(`already cannot couldn denied doesn duplicate expected failed illegal invalid missing no not
		unable undefined unexpected unknown unrecognized unresolved unsupported`)
})

// judgeQuotes decides from what stands inside and outside the quotes whether they came with a paste.
func (q *Query) judgeQuotes(quoted []string, outside string) {
	words := 0
	for t := range tokens(outside) {
		if !t.joined || t.unspaced {
			words++
		}
	}
	looksLikeOutput := strings.ContainsAny(outside, "\n:={}[]()")

	// A message such as `unknown command "biuld"` quotes a name, which is another in the post that helps.
	hasSpace := func(phrase string) bool { return strings.ContainsFunc(phrase, unicode.IsSpace) }
	onlyNames := !slices.ContainsFunc(quoted, hasSpace)
	namesInError := onlyNames && words >= fewWords && errorWords().countIn(outside) > 0

	q.Pasted = words > fewWords && looksLikeOutput || namesInError
	q.MayBePasted = q.Pasted || words > fewWords || looksLikeOutput || slices.ContainsFunc(quoted, hasIncidental)
}

func (q *Query) addPhrase(text string) {
	var phrase sequence
	var before *folded
	var plainWords []Term
	hasPlainPair := false
	for t := range tokens(text) {
		f := q.splitter.fold(t.text)
		phrase.add(f)

		if !f.hasParts() {
			plainWords = append(plainWords, f.whole)
		}
		if before != nil {
			plain := !before.hasParts() && !f.hasParts()
			q.add(Asked{Term: pair(before.last(), f.first()), Weight: pairWeight, Pair: true, InPhrase: plain})
			hasPlainPair = hasPlainPair || plain
		}
		before = f
	}
	if before == nil {
		return
	}
	q.phrases = append(q.phrases, phrase)

	// Pairs narrow a search better than their words do, and their lists are shorter.
	if !hasPlainPair {
		for _, term := range plainWords {
			q.add(Asked{Term: term, InPhrase: true})
		}
	}
}
