package approval

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"agentgram/internal/bridge/session"
	"agentgram/internal/text/invisible"
)

// describe shows a request's title and every argument, with nothing left invisible.
func describe(request session.Request) string {
	lines := []string{cmp.Or(request.Title, "Use a tool")}

	var arguments map[string]json.RawMessage
	err := json.Unmarshal(request.Input, &arguments)
	if err != nil && len(request.Input) > 0 {
		lines = append(lines, string(request.Input))
	}

	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // a string is shown without its quotes and escapes
		if value != request.Title {
			lines = append(lines, name+": "+value)
		}
	}
	return invisible.Spell(strings.Join(lines, "\n"))
}
