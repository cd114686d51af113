package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/ownerrules"
)

// Client is an agent program whose hooks the guard understands.
type Client string

const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Gemini Client = "gemini"
)

// Clients lists them all. Where none is chosen, the first that is installed is used.
func Clients() []Client { return []Client{Claude, Codex, Gemini} }

const (
	// ServerName is what `agentgram connect` is called in a client's settings.
	ServerName = "agentgram"

	// CodexRulesFile holds the rule that lets Codex run confined commands without asking.
	CodexRulesFile = "agentgram.rules"

	// GeminiAfterTool is the name of the hook that Gemini CLI runs after a tool.
	GeminiAfterTool = "AfterTool"
)

// ToolEvent is the name of the hook that a client runs before each tool.
func (c Client) ToolEvent() string {
	if c == Gemini {
		return "BeforeTool"
	}
	return "PreToolUse"
}

// SettingsDir is where a client keeps the user's settings.
func (c Client) SettingsDir() string {
	user := os.Getenv("HOME")
	switch c {
	case Codex:
		return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(user, ".codex"))
	case Gemini:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), user), ".gemini")
	}
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude"))
}

// SkillsDir is where a client finds the user's skills. Codex and Gemini CLI share one.
func (c Client) SkillsDir() string {
	if c == Claude {
		return filepath.Join(c.SettingsDir(), "skills")
	}
	return filepath.Join(os.Getenv("HOME"), ".agents", "skills")
}

func (c Client) ownerRules(project string) ([]ownerrules.Rule, error) {
	switch c {
	case Codex:
		return ownerrules.Codex(c.SettingsDir(), project)
	case Gemini:
		return ownerrules.Gemini(c.SettingsDir(), project)
	}
	return ownerrules.Claude(c.SettingsDir(), project)
}

// wireTool returns the wire's name for one of its tools, and "" for any other. Those names are plain letters, which
// tells them from the tools of a server whose name only starts like ours.
func (c Client) wireTool(name string) string {
	prefixes := []string{"mcp__" + ServerName + "__", "mcp__plugin_agentgram_" + ServerName + "__"}
	if c == Gemini {
		prefixes = []string{"mcp_" + ServerName + "_"}
	}
	for _, prefix := range prefixes {
		tool, ours := strings.CutPrefix(name, prefix)
		if ours && strings.Trim(tool, "abcdefghijklmnopqrstuvwxyz") == "" {
			return tool
		}
	}
	return ""
}
