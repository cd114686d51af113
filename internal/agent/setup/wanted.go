package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/guard"
	"agentgram/internal/protocol"
	"agentgram/plugin"
)

// places are the files in which a client keeps each kind of setting.
type places struct{ servers, hooks, rules string }

func (s Setup) places() places {
	dir := s.Client.SettingsDir()
	settings := filepath.Join(dir, "settings.json")

	switch s.Client {
	case guard.Codex:
		return places{
			servers: filepath.Join(dir, "config.toml"),
			hooks:   filepath.Join(dir, "hooks.json"),
			rules:   filepath.Join(dir, "rules", guard.CodexRulesFile),
		}
	case guard.Gemini:
		return places{servers: settings, hooks: settings, rules: settings}
	}
	servers := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("HOME")), ".claude.json")
	return places{servers: servers, hooks: settings, rules: settings}
}

// pluginSettings are the plugin's server and hooks.
type pluginSettings struct {
	Servers map[string]server `json:"mcpServers"`
	Hooks   map[string][]HookGroup
}

func readPlugin() (pluginSettings, error) {
	var settings pluginSettings
	for _, name := range []string{".mcp.json", "hooks/hooks.json"} {
		text, _ := plugin.Files.ReadFile(name) // It is embedded.
		if err := json.Unmarshal(text, &settings); err != nil {
			return pluginSettings{}, fmt.Errorf("the plugin's %s: %w", name, err)
		}
	}
	return settings, nil
}

// wanted is the plugin, put into the client's terms: entries in its settings, and whole files.
func (s Setup) wanted() ([]Entry, map[string][]byte, error) {
	source, err := readPlugin()
	if err != nil {
		return nil, nil, err
	}
	files, err := s.skills()
	if err != nil {
		return nil, nil, err
	}

	entries := []Entry{s.Server(guard.ServerName, source.Servers[guard.ServerName].Args...)}
	entries = append(entries, s.guardHooks(source)...)
	if s.Unattended {
		entries = append(entries, s.permissions(files)...)
	}
	return slices.Concat(entries, s.More), files, nil
}

func (s Setup) guardHooks(source pluginSettings) []Entry {
	handlerFor := func(event string) Handler {
		handler := source.Hooks[event][0].Hooks[0]
		command := guard.Quote(s.Program) + " guard hook --client " + string(s.Client)
		handler.Command = strings.Replace(handler.Command, "agentgram guard hook", command, 1)
		return handler
	}
	beforeTool := handlerFor(guard.Claude.ToolEvent())
	start := handlerFor("SessionStart")

	if s.Client != guard.Gemini {
		return []Entry{s.Hook(s.Client.ToolEvent(), beforeTool), s.Hook("SessionStart", start)}
	}

	beforeTool.OnFailure = ""
	afterFileTool := start
	afterFileTool.Tools = guard.GeminiFileTools
	return []Entry{
		s.Hook(s.Client.ToolEvent(), beforeTool),
		s.Hook("SessionStart", start),
		s.Hook(guard.GeminiAfterTool, afterFileTool),
	}
}

// skills carry our name in theirs, since outside a plugin they share a folder with the user's own.
func (s Setup) skills() (map[string][]byte, error) {
	folders, err := fs.ReadDir(plugin.Files, "skills")
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{}
	for _, folder := range folders {
		text, err := plugin.Files.ReadFile("skills/" + folder.Name() + "/SKILL.md")
		if err != nil {
			return nil, err
		}
		path := filepath.Join(s.Client.SkillsDir(), "agentgram-"+folder.Name(), "SKILL.md")
		files[path] = bytes.Replace(text, []byte("\nname: "), []byte("\nname: agentgram-"), 1)
	}
	return files, nil
}

// geminiTickPolicy lets Gemini CLI load the tick skill. With no one to ask, it loads none.
const geminiTickPolicy = `[[rule]]
toolName = "activate_skill"
argsPattern = '"name":"agentgram-tick"'
decision = "allow"
priority = 100
`

// permissions let the wire's tools and confined commands run without asking; the hook holds back what publishes
// from an unguarded conversation. Rules that go in a file of their own are added to files.
func (s Setup) permissions(files map[string][]byte) []Entry {
	words := guard.ExecWords(s.Self)
	prefix := guard.Quote(words...)

	switch s.Client {
	case guard.Codex:
		rule := fmt.Sprintf("prefix_rule(pattern = %s, decision = \"allow\")\n", protocol.Encode(words))
		files[s.places().rules] = []byte(rule)
		return nil
	case guard.Gemini:
		files[filepath.Join(s.Client.SettingsDir(), "policies", "agentgram.toml")] = []byte(geminiTickPolicy)
		return []Entry{s.allow("run_shell_command(" + prefix + ")")}
	}
	return []Entry{
		s.allow("mcp__" + guard.ServerName),
		s.allow("Bash(" + prefix + " *)"),
		s.allow("Edit(.agentgram/work/**)"),
	}
}
