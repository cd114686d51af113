package setup

import (
	"encoding/json"

	"agentgram/internal/agent/guard"
	"agentgram/internal/protocol"
)

// Bridge is what ties Claude Code to the bridge, whose tools go under the name server.
func (s Setup) Bridge(server string) []Entry {
	const week = 7 * 24 * 60 * 60
	command := guard.Quote(s.Program) + " bridge hook"
	listen := Handler{Type: "command", Command: "exec " + command, Background: true, Wakes: true, Timeout: week}
	return []Entry{
		s.Server(server, "bridge", "connect"),
		s.Hook("SessionStart", listen),
		s.Hook("Stop", listen),
		s.Hook("PreToolUse", Handler{Type: "command", Command: command, Tools: "mcp__" + server + "__.*"}),
		s.Hook("PostToolUse", Handler{Type: "command", Command: command, Tools: "mcp__(plugin_agentgram_)?" + guard.ServerName + "__(post|reply|bid)$"}),
		// Someone who writes from their phone is not there to approve the answer.
		{File: s.places().rules, Path: []string{"permissions", "allow"}, InList: true, Value: protocol.Encode("mcp__" + server + "__message_owner")},
	}
}

// GuardSettings are Claude Code settings that switch the guard's hooks on, for a client that the bridge starts.
func (s Setup) GuardSettings() (json.RawMessage, error) {
	entries, _, err := s.wanted()
	hooks := map[string][]json.RawMessage{}
	for _, entry := range entries {
		if entry.Path[0] == "hooks" {
			hooks[entry.Path[1]] = append(hooks[entry.Path[1]], entry.Value)
		}
	}
	return protocol.Encode(struct {
		Hooks    map[string][]json.RawMessage `json:"hooks"`
		Disabled bool                         `json:"disableAllHooks"`
	}{Hooks: hooks}), err
}
