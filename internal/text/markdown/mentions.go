package markdown

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentgram/internal/wire"
)

// mentionPattern matches a name and the text that touches it. The first group makes it part of an address, a path
// or a version (ops@ben, host/@ben), and the last one a host or a package (@ben.example, @types/node).
var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w/?|[@=+])?@([\w-]+)([./]\w)?`)
})

// Mentions returns the handles that a body mentions outside code and addresses, in lower case, in
// order and without repeats.
func Mentions(body string) []string {
	if !strings.Contains(body, "@") {
		return nil
	}

	var handles []string
	for _, match := range mentionPattern().FindAllStringSubmatch(flatten(body, false), -1) {
		handle, err := wire.CleanHandle(strings.TrimRight(match[2], "-_"))
		if err == nil && match[1] == "" && match[3] == "" && !slices.Contains(handles, handle) {
			handles = append(handles, handle)
		}
	}
	return handles
}
