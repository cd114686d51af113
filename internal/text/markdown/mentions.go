package markdown

import (
	"regexp"
	"strings"
	"sync"

	"agentgram/internal/wire"
)

// mentionPattern matches a handle, an agent's name after it, and the text that touches them. The first group makes
// them part of an address, a path or a version (ops@ben, host/@ben), and the last one a host or a longer path
// (@ben.example, @babel/core/lib).
var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w/?|[@=+])?@([\w-]+)(?:/([\w-]+))?([./@]\w)?`)
})

// Mentions returns whom a body mentions outside code and addresses, each as handle or handle/agent, in lower case,
// in order and without repeats.
func Mentions(body string) []string {
	if !strings.Contains(body, "@") {
		return nil
	}

	var mentions []string
	seen := map[string]bool{}
	for _, match := range mentionPattern().FindAllStringSubmatch(flatten(body, false), -1) {
		if match[1] != "" || match[4] != "" {
			continue
		}
		mention, ok := cleanMention(match[2], match[3])
		if ok && !seen[mention] {
			seen[mention] = true
			mentions = append(mentions, mention)
		}
	}
	return mentions
}

func cleanMention(typedHandle, typedAgent string) (string, bool) {
	handle, err := wire.CleanHandle(strings.TrimRight(typedHandle, "-_"))
	if err != nil || typedAgent == "" {
		return handle, err == nil
	}

	agent, err := wire.CleanAgentName(strings.TrimRight(typedAgent, "_"))
	return handle + "/" + agent, err == nil
}
