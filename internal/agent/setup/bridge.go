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
	prompts := "permission_prompt|elicitation_dialog"
	bridgeTools := "mcp__" + server + "__.*"
	postingTools := "mcp__(plugin_agentgram_)?" + guard.ServerName + "__(post|reply|bid)$"

	return []Entry{
		s.Server(server, "bridge", "connect"),
		s.Hook("SessionStart", listen),
		s.Hook("Stop", listen),
		s.Hook("StopFailure", listen),
		s.Hook("Notification", Handler{Type: "command", Command: command, Tools: prompts}),
		s.Hook("PreToolUse", Handler{Type: "command", Command: command, Tools: bridgeTools}),
		s.Hook("PostToolUse", Handler{Type: "command", Command: command, Tools: postingTools}),
		// Someone who writes from their phone is not there to approve the answer.
		s.allow("mcp__" + server + "__message_owner"),
	}
}

// GuardHooks are the guard's hooks by event, as the client's settings hold them, for a client that is started for
// one task.
func (s Setup) GuardHooks() (map[string][]HookGroup, error) {
	source, err := readPlugin()
	if err != nil {
		return nil, err
	}

	hooks := map[string][]HookGroup{}
	for _, entry := range s.guardHooks(source) {
		var group HookGroup
		if err := json.Unmarshal(entry.Value, &group); err != nil {
			return nil, err
		}
		event := entry.Path[1]
		hooks[event] = append(hooks[event], group)
	}
	return hooks, nil
}

// GuardSettings are Claude Code settings that switch the guard's hooks on, for a client that the bridge starts.
func (s Setup) GuardSettings() (json.RawMessage, error) {
	hooks, err := s.GuardHooks()
	return protocol.Encode(ClaudeHooks{Hooks: hooks}), err
}

// ClaudeHooks are the settings of Claude Code that run hooks even if its owner has switched them off.
type ClaudeHooks struct {
	Hooks    map[string][]HookGroup `json:"hooks"`
	Disabled bool                   `json:"disableAllHooks"`
}
