package setup

import (
	"encoding/json"
	"slices"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// Entry is one value in one of a client's settings files.
type Entry struct {
	File   string          `json:"file"`
	Path   []string        `json:"path"`
	InList bool            `json:"in_list,omitempty"` // it is an element of the list at Path
	Value  json.RawMessage `json:"value"`
}

func (e Entry) same(other Entry) bool {
	return e.File == other.File && slices.Equal(e.Path, other.Path) && equalJSON(e.Value, other.Value)
}

type server struct {
	Type         string   `json:"type,omitempty"`
	Command      string   `json:"command"`
	Args         []string `json:"args"`
	Trust        bool     `json:"trust,omitempty"`
	Variables    []string `json:"env_vars,omitempty"`
	Timeout      int      `json:"tool_timeout_sec,omitempty"`
	ApprovalMode string   `json:"default_tools_approval_mode,omitempty"`
}

// Server is the entry for an MCP server that agentgram runs with these arguments.
func (s Setup) Server(name string, args ...string) Entry {
	value := server{Command: s.Program, Args: args}
	table := "mcpServers"

	switch s.Client {
	case guard.Claude:
		value.Type = "stdio"
	case guard.Gemini:
		value.Trust = s.Unattended
	case guard.Codex:
		// A claim may have to clone and prepare, and Codex passes on only the variables that are named.
		table = "mcp_servers"
		value.Timeout = 600
		value.Variables = []string{
			home.Variable, "AGENTGRAM_WIRE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSH_AUTH_SOCK",
		}
		if s.Unattended {
			value.ApprovalMode = "approve"
		}
	}
	return Entry{File: s.places().servers, Path: []string{table, name}, Value: protocol.Encode(value)}
}

// Handler is a command that a client runs on an event.
type Handler struct {
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"` // Gemini CLI only
	Command   string `json:"command"`
	OnFailure string `json:"onFailure,omitempty"`
	Timeout   int    `json:"timeout,omitempty"`
	// Background keeps it from holding the client up, and Wakes has its exit code 2 start a turn (Claude Code).
	Background bool `json:"async,omitempty"`
	Wakes      bool `json:"asyncRewake,omitempty"`
	// Tools is a pattern for the tools that it runs for; empty means all.
	Tools string `json:"-"`
}

// HookGroup is an entry in the list of hooks for an event.
type HookGroup struct {
	Tools string    `json:"matcher,omitempty"`
	Hooks []Handler `json:"hooks"`
}

// Hook is the entry that runs a handler on an event.
func (s Setup) Hook(event string, handler Handler) Entry {
	group := HookGroup{Tools: handler.Tools, Hooks: []Handler{handler}}
	return Entry{File: s.places().hooks, Path: []string{"hooks", event}, InList: true, Value: protocol.Encode(group)}
}

// allow is the entry with which Claude Code or Gemini CLI runs what a rule names without asking.
func (s Setup) allow(rule string) Entry {
	path := []string{"permissions", "allow"}
	if s.Client == guard.Gemini {
		path = []string{"tools", "allowed"}
	}
	return Entry{File: s.places().rules, Path: path, InList: true, Value: protocol.Encode(rule)}
}
