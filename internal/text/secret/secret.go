// Package secret finds credentials in text that is about to be published.
//
// The rules are those of gitleaks, less the ones that guess. Its scanner is not used: that compiles
// every rule at once, obeys "gitleaks:allow" in the text, and slows the start of every command.
package secret

import (
	"strings"
	"sync"
)

// Finding says what was found and where. It never holds the secret.
type Finding struct {
	Kind string // a short name for people, such as "private key"
	Line int    // counted from 1
}

var loadIndex = sync.OnceValue(func() *index { return newIndex(sureRules()) })

// Find reports the first secret in text. It is safe for concurrent use, and its time grows in
// proportion to the length of the text.
func Find(text string) (Finding, bool) {
	text = unescape(text)
	searched := map[*rule]int{}

	for at, r := range loadIndex().keywordsIn(text) {
		if at < searched[r] {
			continue
		}
		if r.keywordInside {
			// One search covers the keywords that follow closely, so a run of them is not searched many times.
			searched[r] = at + maxLength/2
		}

		if start, found := r.find(text, at); found {
			return Finding{Kind: r.kind, Line: 1 + strings.Count(text[:start], "\n")}, true
		}
	}
	return Finding{}, false
}
