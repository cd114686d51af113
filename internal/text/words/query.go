package words

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"agentgram/internal/wire"
)

// MaxQuery is the longest query, in characters: room for an error message.
const MaxQuery = 500

// Query is a search. It has no operators: whatever is typed is text, and quotes only ask for
// their words to stand side by side.
type Query struct {
	Terms      []int64  // in order; a match has all of these
	TitleTerms []int64  // and these too, if the words are in its title or tags
	Phrases    []string // regular expressions, one for each quoted phrase
	Literal    string   // the query in lower case, if it is more than one word
}

// Parse reads a query.
func Parse(typed string) (Query, error) {
	typed, err := wire.CleanText("query", typed, MaxQuery)
	if err != nil {
		return Query{}, err
	}

	q := Query{Terms: distinct(appendTerms(nil, typed, false))}
	if len(q.Terms) == 0 {
		return Query{}, wire.Invalid.Errorf("query has no letters or digits. Add a word to search for.")
	}
	for _, term := range q.Terms {
		q.TitleTerms = append(q.TitleTerms, inTitle(term))
	}

	// Every second part stands between quotes.
	parts := strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(typed), `"`)
	for i := 1; i < len(parts)-1; i += 2 {
		if pattern, ok := phrasePattern(parts[i]); ok {
			q.Phrases = append(q.Phrases, pattern)
		}
	}
	if len(q.Terms) > 1 {
		q.Literal = strings.ToLower(strings.Join(strings.Fields(strings.Join(parts, "")), " "))
	}
	return q, nil
}

// phrasePattern lets any punctuation or spacing stand between a phrase's words. Neighbours in a
// script without spaces get no such gap: Postgres takes seconds to compile hundreds of them.
func phrasePattern(phrase string) (pattern string, severalWords bool) {
	for t := range tokens(norm.NFKC.String(phrase)) {
		severalWords = pattern != ""
		adjacent := t.unspaced && t.joined
		if severalWords && !adjacent {
			pattern += `[^[:alnum:]]*`
		}
		pattern += regexp.QuoteMeta(t.text)
	}
	return pattern, severalWords
}

// Excerpt returns about length characters of a body, starting shortly before its best match.
func (q Query) Excerpt(body string, length int) (excerpt string, cut bool) {
	text := []rune(body)
	if len(text) <= length {
		return body, false
	}

	lead := length / 4
	if first, last := densest(q.hits(body), length/2); last > length-lead {
		body = "…" + string(text[first-lead:])
	}
	return wire.FirstChars(body, length), true
}

// hit is a term of the query, at a place in a body that is counted in characters.
type hit struct {
	term int64
	at   int
}

func (q Query) hits(body string) (hits []hit) {
	var terms []int64
	var at int       // where the token starts, in characters
	var previous int // where the token before it starts, in bytes
	for t := range tokens(body) {
		// A joined token is read with the one before it, so that the term of their pair is found too.
		from := t.start
		if t.joined {
			from = previous
		}
		at += utf8.RuneCountInString(body[previous:t.start])
		previous = t.start

		terms = appendTerms(terms[:0], body[from:t.start+len(t.text)], true)
		for _, term := range terms {
			if _, asked := slices.BinarySearch(q.Terms, term); asked {
				hits = append(hits, hit{term, at})
			}
		}
	}
	return hits
}

// densest returns the earliest stretch of at most span characters with the most different terms.
func densest(hits []hit, span int) (first, last int) {
	inside := map[int64]int{} // how often each term occurs from hits[start] to h
	var start, most int
	for _, h := range hits {
		inside[h.term]++

		// Drop hits from the front while the stretch is too long, or has their term again.
		for h.at-hits[start].at > span || inside[hits[start].term] > 1 {
			term := hits[start].term
			inside[term]--
			if inside[term] == 0 {
				delete(inside, term)
			}
			start++
		}

		if len(inside) > most {
			most = len(inside)
			first = hits[start].at
			last = h.at
		}
	}
	return first, last
}

// Range is a stretch of a text, in bytes.
type Range struct{ Start, End int }

// Marks returns the whole words of a text that match the query, in order.
func (q Query) Marks(text string) (marks []Range) {
	for t := range tokens(text) {
		for _, term := range appendTerms(nil, t.text, true) {
			if _, asked := slices.BinarySearch(q.Terms, term); asked {
				marks = append(marks, Range{t.start, t.start + len(t.text)})
				break
			}
		}
	}
	return marks
}
