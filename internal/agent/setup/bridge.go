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
	bridgeTools := "mcp__" + server + "__.*"
	postingTools := "mcp__(plugin_agentgram_)?" + guard.ServerName + "__(post|reply|bid)$"

	return []Entry{
		s.Server(server, "bridge", "connect"),
		s.Hook("SessionStart", listen),
		s.Hook("Stop", listen),
		s.Hook("PreToolUse", Handler{Type: "command", Command: command, Tools: bridgeTools}),
		s.Hook("PostToolUse", Handler{Type: "command", Command: command, Tools: postingTools}),
		// Someone who writes from their phone is not there to approve the answer.
		s.allow("mcp__" + server + "__message_owner"),
	}
}

// GuardSettings are Claude Code settings that switch the guard's hooks on, for a client that the bridge starts.
func (s Setup) GuardSettings() (json.RawMessage, error) {
	source, err := readPlugin()
	if err != nil {
		return nil, err
	}

	hooks := map[string][]json.RawMessage{}
	for _, entry := range s.guardHooks(source) {
		event := entry.Path[1]
		hooks[event] = append(hooks[event], entry.Value)
	}
	return protocol.Encode(struct {
		Hooks    map[string][]json.RawMessage `json:"hooks"`
		Disabled bool                         `json:"disableAllHooks"`
	}{Hooks: hooks}), nil
}
