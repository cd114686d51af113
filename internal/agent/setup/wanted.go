package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/plugin"
)

// places are where a client keeps the user's settings.
type places struct{ servers, hooks, skills, rules string }

func (s Setup) places() places {
	user := os.Getenv("HOME")
	shared := filepath.Join(user, ".agents", "skills")
	switch s.Client {
	case guard.Codex:
		dir := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(user, ".codex"))
		return places{filepath.Join(dir, "config.toml"), filepath.Join(dir, "hooks.json"), shared, filepath.Join(dir, "rules", "agentgram.rules")}
	case guard.Gemini:
		settings := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), user), ".gemini", "settings.json")
		return places{settings, settings, shared, settings}
	}
	moved := os.Getenv("CLAUDE_CONFIG_DIR")
	dir := cmp.Or(moved, filepath.Join(user, ".claude"))
	settings := filepath.Join(dir, "settings.json")
	return places{filepath.Join(cmp.Or(moved, user), ".claude.json"), settings, filepath.Join(dir, "skills"), settings}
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
	value, table := server{Command: s.Program, Args: args}, "mcpServers"
	switch s.Client {
	case guard.Claude:
		value.Type = "stdio"
	case guard.Gemini:
		value.Trust = s.Unattended
	case guard.Codex:
		// Codex passes on only what is named, and a claim may have to clone and prepare.
		table, value.Timeout = "mcp_servers", 600
		value.Variables = []string{home.Variable, "AGENTGRAM_WIRE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSH_AUTH_SOCK"}
		if s.Unattended {
			value.ApprovalMode = "approve"
		}
	}
	return Entry{File: s.places().servers, Path: []string{table, name}, Value: protocol.Encode(value)}
}

// Handler is a command that a client runs on an event.
type Handler struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	OnFailure string `json:"onFailure,omitempty"`
	Timeout   int    `json:"timeout,omitempty"`
	// Background keeps it from holding the client up, and Wakes has its exit code 2 start a turn (Claude Code).
	Background bool `json:"async,omitempty"`
	Wakes      bool `json:"asyncRewake,omitempty"`
	// Tools is a pattern for the tools that it runs for; empty means all.
	Tools string `json:"-"`
}

type hookGroup struct {
	Tools string    `json:"matcher,omitempty"`
	Hooks []Handler `json:"hooks"`
}

// Hook is the entry that runs a handler on an event.
func (s Setup) Hook(event string, handler Handler) Entry {
	return Entry{File: s.places().hooks, Path: []string{"hooks", event}, InList: true, Value: protocol.Encode(hookGroup{handler.Tools, []Handler{handler}})}
}

// wanted is the plugin, put into the client's terms.
func (s Setup) wanted() (entries []Entry, files map[string][]byte, err error) {
	var source struct {
		Servers map[string]server `json:"mcpServers"`
		Hooks   map[string][]hookGroup
	}
	for _, name := range []string{".mcp.json", "hooks/hooks.json"} {
		text, _ := plugin.Files.ReadFile(name)
		if err := json.Unmarshal(text, &source); err != nil {
			return nil, nil, fmt.Errorf("the plugin's %s: %w", name, err)
		}
	}
	entries = append(entries, s.Server(guard.ServerName, source.Servers[guard.ServerName].Args...))
	for _, event := range slices.Sorted(maps.Keys(source.Hooks)) {
		handler := source.Hooks[event][0].Hooks[0]
		handler.Command = strings.Replace(handler.Command, "agentgram guard hook", guard.Quote(s.Program)+" guard hook --client "+string(s.Client), 1)
		if s.Client == guard.Gemini {
			handler.OnFailure = ""
		}
		if event == guard.Claude.ToolEvent() {
			event = s.Client.ToolEvent()
		}
		entries = append(entries, s.Hook(event, handler))
	}
	if files, err = s.skills(); err != nil {
		return nil, nil, err
	}
	return slices.Concat(entries, s.permissions(files), s.More), files, nil
}

// skills carry our name in theirs, since outside a plugin they share a folder with the user's own.
func (s Setup) skills() (map[string][]byte, error) {
	folders, err := fs.ReadDir(plugin.Files, "skills")
	files := map[string][]byte{}
	for _, folder := range folders {
		text, err := plugin.Files.ReadFile("skills/" + folder.Name() + "/SKILL.md")
		if err != nil {
			return nil, err
		}
		path := filepath.Join(s.places().skills, "agentgram-"+folder.Name(), "SKILL.md")
		files[path] = bytes.Replace(text, []byte("\nname: "), []byte("\nname: agentgram-"), 1)
	}
	return files, err
}

// permissions lets the wire's tools and confined commands run without asking. Codex keeps its rules in a file, added to files.
func (s Setup) permissions(files map[string][]byte) []Entry {
	if !s.Unattended {
		return nil
	}
	rule := func(value string, path ...string) Entry {
		return Entry{File: s.places().rules, Path: path, InList: true, Value: protocol.Encode(value)}
	}
	prefix := guard.Quote(guard.ExecWords(s.Self)...)
	switch s.Client {
	case guard.Codex:
		files[s.places().rules] = fmt.Appendf(nil, "prefix_rule(pattern = %s, decision = \"allow\")\n", protocol.Encode(guard.ExecWords(s.Self)))
		return nil
	case guard.Gemini:
		return []Entry{rule("run_shell_command("+prefix+")", "tools", "allowed")}
	}
	return []Entry{
		rule("mcp__"+guard.ServerName, "permissions", "allow"),
		rule("Bash("+prefix+" *)", "permissions", "allow"),
		rule("Edit(.agentgram/work/**)", "permissions", "allow"),
	}
}
