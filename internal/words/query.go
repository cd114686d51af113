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
	Terms      []int64  // a match has all of these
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

// phrasePattern lets any punctuation or spacing stand between a phrase's words.
func phrasePattern(phrase string) (pattern string, several bool) {
	var parts []string
	for t := range tokens(norm.NFKC.String(phrase)) {
		parts = append(parts, regexp.QuoteMeta(t.text))
	}
	return strings.Join(parts, `[^[:alnum:]]*`), len(parts) > 1
}

// Excerpt returns about length characters of a body, starting shortly before its first match.
func (q Query) Excerpt(body string, length int) (excerpt string, cut bool) {
	if utf8.RuneCountInString(body) <= length {
		return body, false
	}
	for t := range tokens(body) {
		if !slices.ContainsFunc(appendTerms(nil, t.text, true), func(term int64) bool { return slices.Contains(q.Terms, term) }) {
			continue
		}
		if before := []rune(body[:t.start]); len(before) > length/2 {
			body = "…" + string(before[len(before)-length/4:]) + body[t.start:]
		}
		break
	}
	return wire.FirstChars(body, length), true
}
