package adapter

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pelletier/go-toml/v2"

	"agentgram/internal/bridge/gateway"
	"agentgram/internal/bridge/session"
)

// Gemini CLI runs no hooks under ACP, so it gets a policy in the tier above the owner's settings.
// Within that tier, the rule with the highest priority decides.
const (
	priorityRest    = 100
	priorityUnasked = 200
	priorityDenied  = 300
)

func gemini() client {
	return client{
		name: Gemini,
		release: release{
			packages: []npmPackage{{"@google/gemini-cli", "0.72.0"}},
			program:  "gemini",
			args:     []string{"--acp"},
			node:     20,
		},
		forOwner: setUpGemini,
		forStrangers: &confinement{
			model: func(context.Context, installation, Options) (gateway.Model, error) {
				return gateway.Gemini()
			},
			variables:  []string{"GEMINI_MODEL"},
			limitTools: limitGemini,
		},
	}
}

type geminiPolicy struct {
	Rules []geminiRule `toml:"rule"`
}

// geminiRule has every condition that Gemini CLI knows, so that a copy of a rule means the same.
type geminiRule struct {
	Tool          any      `toml:"toolName,omitempty"` // a name or a list of names
	Server        string   `toml:"mcpName,omitempty"`
	Subagent      string   `toml:"subagent,omitempty"`
	Annotations   any      `toml:"toolAnnotations,omitempty"`
	ArgsPattern   string   `toml:"argsPattern,omitempty"`
	CommandPrefix any      `toml:"commandPrefix,omitempty"`
	CommandRegex  string   `toml:"commandRegex,omitempty"`
	Modes         []string `toml:"modes,omitempty"`
	Interactive   *bool    `toml:"interactive,omitempty"`
	Decision      string   `toml:"decision"`
	Priority      int      `toml:"priority"`
	DenyMessage   string   `toml:"denyMessage,omitempty"`
}

func geminiTool(server, tool string) string { return "mcp_" + server + "_" + tool }

func setUpGemini(launch *session.Launch, _ installation, o Options) error {
	if err := checkNoSystemPolicy(); err != nil {
		return err
	}

	unasked := append(o.ownTools(geminiTool), "update_topic", "write_todos")
	if geminiReadsOnlyItsOwn(o) {
		unasked = append(unasked, "read_file", "list_directory", "glob", "grep_search")
	}

	rules, err := ownersGeminiDenials()
	if err != nil {
		return err
	}
	rules = append(rules,
		geminiRule{Tool: "*", Decision: "ask_user", Priority: priorityRest},
		geminiRule{Tool: unasked, Decision: "allow", Priority: priorityUnasked},
		// The requests of a subagent never reach the bridge.
		geminiRule{Tool: "invoke_agent", Decision: "deny", Priority: priorityDenied},
	)

	args, err := geminiArguments(o, rules)
	launch.Command.Args = append(launch.Command.Args, args...)
	return err
}

// geminiReadsOnlyItsOwn reports whether all that Gemini CLI's file tools can reach may be read
// unasked. They reach the session's folders and any that the settings add, and a policy cannot
// leave out a part of that.
func geminiReadsOnlyItsOwn(o Options) bool {
	for _, dir := range []string{geminiHome(), o.Dir} {
		settings, _ := os.ReadFile(filepath.Join(dir, ".gemini", "settings.json"))
		if bytes.Contains(settings, []byte("includeDirectories")) {
			return false
		}
	}

	dir, err := filepath.EvalSymlinks(o.Dir)
	return err == nil && o.Folders.Allow(dir)
}

func geminiHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
}

// limitGemini leaves a stranger the bridge's tools, and read_file for the files that they send.
func limitGemini(_ *session.Launch, o Options) (args, env []string, err error) {
	args, err = geminiArguments(o, []geminiRule{
		{Tool: "*", Decision: "deny", Priority: priorityRest},
		{Tool: append(o.ownTools(geminiTool), "read_file"), Decision: "allow", Priority: priorityUnasked},
	})

	// The folder is empty, and in one that is not trusted Gemini CLI connects to no MCP server.
	return args, []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}, err
}

// geminiArguments saves rules as a policy, and returns the arguments that load it and that open
// the folder of received files.
func geminiArguments(o Options, rules []geminiRule) ([]string, error) {
	text, err := toml.Marshal(geminiPolicy{Rules: rules})
	if err != nil {
		return nil, err
	}

	path, err := writeSettings(o.HomeDir, "policy.toml", text)
	return []string{"--admin-policy", path, "--include-directories", o.FilesDir}, err
}

// ownersGeminiDenials copies the owner's rules that deny, which the bridge's would otherwise outrank.
func ownersGeminiDenials() ([]geminiRule, error) {
	var denials []geminiRule
	for _, path := range policyFiles(filepath.Join(geminiHome(), ".gemini", "policies")) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var policy geminiPolicy
		if err := toml.Unmarshal(text, &policy); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}

		for _, rule := range policy.Rules {
			if rule.Decision == "deny" {
				rule.Priority = priorityDenied
				denials = append(denials, rule)
			}
		}
	}
	return denials, nil
}

// checkNoSystemPolicy fails where Gemini CLI would ignore the bridge's policy.
func checkNoSystemPolicy() error {
	dir := "/etc/gemini-cli/policies"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/GeminiCli/policies"
	}

	if len(policyFiles(dir)) > 0 {
		return session.Final(fmt.Errorf("gemini ignores the bridge's permissions while %s holds a policy", dir))
	}
	return nil
}

func policyFiles(dir string) []string {
	entries, _ := os.ReadDir(dir) // usually there is no such folder

	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".toml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
