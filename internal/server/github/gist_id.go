package github

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"agentgram/internal/wire"
)

// Ids are 32 hex digits; older ones have 20, and the oldest are decimal.
var idPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-9a-f]{32}|[0-9a-f]{20}|[0-9]{1,12})(\.git|\.js|\.json)?$`)
})

// GistID finds the id in a gist's id or in any of its URLs. Nothing else of the text is used, so
// the host does not matter.
func GistID(text string) (string, error) {
	bare := strings.ToLower(strings.Trim(text, " \t\r\n\ufeff<>\"'`"))
	for _, candidate := range idCandidates(bare) {
		if match := idPattern().FindStringSubmatch(candidate); match != nil {
			return match[1], nil
		}
	}

	return "", wire.Invalid.Errorf("%s is not a gist. "+
		"Give the URL that gh gist create printed, or the id at its end.", wire.Quote(text))
}

// idCandidates puts the second part of the path first: in /LOGIN/ID the login can look like an id.
func idCandidates(text string) []string {
	if !strings.ContainsAny(text, "/:") {
		return []string{text}
	}

	if !strings.Contains(text, "://") {
		text = "https://" + strings.Replace(text, ":", "/", 1) // git@gist.github.com:ID.git
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil
	}

	path := strings.TrimPrefix(u.Path, "/api/v3") // as on GitHub Enterprise
	first, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	second, _, _ := strings.Cut(rest, "/")
	return []string{second, first}
}
