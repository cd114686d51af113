// Package words turns posts and queries into search terms, the way programmers write: it keeps
// c++, http.Client and v1.9.1 apart from their look-alikes, folds plurals, and finds words in
// scripts without spaces. A term is a 64-bit hash, which Postgres indexes far faster than text.
// Stored posts keep their terms, so a change here needs a migration that indexes them anew.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
)

// Index returns the terms under which a post is found.
func Index(title string, tags []string, body string) []int64 {
	terms := appendTerms(make([]int64, 0, len(body)/4), title+" "+strings.Join(tags, " "), true)
	for _, term := range terms {
		terms = append(terms, inTitle(term))
	}
	return distinct(appendTerms(terms, body, true))
}

func distinct(terms []int64) []int64 {
	slices.Sort(terms)
	return slices.Compact(terms)
}

func hash(word string) int64 { return int64(xxhash.Sum64String(word)) }

// pair is the term for two words that are joined, in this order. The factor is a large odd number, which
// keeps a.b and b.a apart.
func pair(first, second int64) int64 { return first*-0x61c8864680b583eb + second + 1 }

func inTitle(term int64) int64 { return ^term }

// appendTerms adds the terms of a text. A post also gets those that only a narrower query asks for:
// the parts of NewClient and go1.25, and each single character of Chinese.
func appendTerms(terms []int64, text string, forPost bool) []int64 {
	var last token
	var lastTerm, lastPart int64
	for t := range tokens(norm.NFKC.String(text)) {
		term := termOf(t.text)
		if t.joined {
			terms = append(terms, pair(lastTerm, term))
			if forPost && lastPart != lastTerm {
				terms = append(terms, pair(lastPart, term))
			}
		}

		// Within a run of an unspaced script, a query asks only for the pairs.
		withinRun := t.unspaced && t.joined && last.unspaced
		if forPost || !withinRun {
			terms = append(terms, term)
		}

		if forPost {
			terms = appendParts(terms, t.text)
			lastPart = terms[len(terms)-1]
		}
		last = t
		lastTerm = term
	}
	return terms
}

// termOf folds case through the capitals, so that ς and σ are one letter.
func termOf(word string) int64 {
	folded := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, word)
	return hash(stem(folded))
}

// appendParts adds the terms of the parts of a name such as NewHTTPClient or utf8, if it has several.
func appendParts(terms []int64, word string) []int64 {
	number := trailingNumber(word)

	start := 0
	for i := 1; i < len(word); i++ {
		if i == number || startsPart(word, i) {
			terms = append(terms, termOf(word[start:i]))
			start = i
		}
	}
	if start > 0 {
		terms = append(terms, termOf(word[start:]))
	}
	return terms
}

// trailingNumber returns where the number at a name's end starts, if the name is to be split there. A word with
// other digits too is not, or each hash would make twenty terms.
func trailingNumber(word string) int {
	start := len(word)
	for start > 0 && isDigit(word[start-1]) {
		start--
	}
	if start < 2 || start < len(word) && strings.ContainsAny(word[:start], "0123456789") {
		return 0
	}
	return start
}

// startsPart is true of the C in both newClient and HTTPClient.
func startsPart(word string, i int) bool {
	if !isUpper(word[i]) {
		return false
	}
	capitalised := i+2 < len(word) && isLower(word[i+1])
	return isLower(word[i-1]) || capitalised && word[i-1] < utf8.RuneSelf
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// stem brings an English singular and its plural to one form, and v1 to 1.
func stem(word string) string {
	if len(word) > 1 && word[0] == 'v' && isDigit(word[1]) {
		return word[1:]
	}
	switch word {
	case "ids", "ips", "prs", "vms", "dbs", "uis", "fds": // most words this short are no plurals: dns, ios, aws
		return word[:2]
	}

	word = dropS(word)
	n := len(word)
	switch {
	case n > 3 && word[n-1] == 'e' && strings.IndexByte("sxzhio", word[n-2]) >= 0: // boxes, caches, queries
		return dropS(word[:n-1])
	case n > 2 && word[n-1] == 'y': // query
		return word[:n-1] + "i"
	}
	return word
}

func dropS(word string) string {
	if n := len(word); n > 3 && word[n-1] == 's' && word[n-2] != 's' {
		return word[:n-1]
	}
	return word
}

// token is a word, or one character of a script without spaces.
type token struct {
	text     string
	start    int
	unspaced bool
	joined   bool // to the token before: by a dot or an underscore, or as neighbours in an unspaced script
}

func tokens(text string) func(yield func(token) bool) {
	return func(yield func(token) bool) {
		var last token
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			if !inWord(r) {
				i += size
				continue
			}

			t := token{start: i, unspaced: unspaced(r)}
			end := i + size
			if !t.unspaced {
				end = wordEnd(text, end)
			}
			t.text = text[i:end]
			if last.text != "" {
				t.joined = areJoined(last, t, text[last.start+len(last.text):i])
			}

			if !yield(t) {
				return
			}
			last = t
			i = end
		}
	}
}

func areJoined(first, second token, gap string) bool {
	if first.unspaced || second.unspaced {
		return first.unspaced && second.unspaced && gap == ""
	}
	return gap == "." || gap == "_" || gap == `\_`
}

// wordEnd includes the signs that end c++ and c#.
func wordEnd(text string, i int) int {
	start := i
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !inWord(r) || unspaced(r) {
			break
		}
		i += size
	}

	oneLetter := i == start && !isDigit(text[i-1])
	if oneLetter {
		if strings.HasPrefix(text[i:], "++") {
			return i + 2
		}
		if strings.HasPrefix(text[i:], "#") {
			return i + 1
		}
	}
	return i
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isLower(byte(r)) || isUpper(byte(r)) || isDigit(byte(r))
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.Is(unicode.Variation_Selector, r)
}

// unspaced reports whether r is of a script without spaces between words. Korean has spaces, but its particles
// attach to the words that people search for.
func unspaced(r rune) bool {
	const firstThai = 0xE00 // none of these scripts comes earlier
	const longVowelMark = 'ー'
	if r < firstThai {
		return false
	}
	return r == longVowelMark || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
