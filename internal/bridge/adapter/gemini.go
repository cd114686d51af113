package adapter

import (
	"context"
	"path/filepath"
	"slices"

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

	owners, err := readGeminiSettings(o.Dir)
	if err != nil {
		return err
	}

	if err := trustGeminiFolder(launch, o.Dir, owners); err != nil {
		return err
	}

	// The file tools reach the session's folders and any that the settings add. A policy cannot
	// leave out a part of that, so either all of it may be read unasked or none.
	unasked := append(o.ownTools(geminiTool), "update_topic", "write_todos")
	dir, err := filepath.EvalSymlinks(o.Dir)
	if err == nil && o.Folders.Allow(dir) && !owners.addsFolders {
		unasked = append(unasked, "read_file", "list_directory", "glob", "grep_search")
	}

	rules := slices.Concat(owners.denials, []geminiRule{
		{Tool: "*", Decision: "ask_user", Priority: priorityRest},
		{Tool: unasked, Decision: "allow", Priority: priorityUnasked},
		// The requests of a subagent never reach the bridge.
		{Tool: "invoke_agent", Decision: "deny", Priority: priorityDenied},
	})

	args, err := geminiArguments(o, rules)
	launch.Command.Args = append(launch.Command.Args, args...)
	return err
}

// limitGemini leaves a stranger the bridge's tools, and read_file for the files that they send.
func limitGemini(_ *session.Launch, o Options) (args, env []string, err error) {
	args, err = geminiArguments(o, []geminiRule{
		{Tool: "*", Decision: "deny", Priority: priorityRest},
		{Tool: append(o.ownTools(geminiTool), "read_file"), Decision: "allow", Priority: priorityUnasked},
	})

	// The folder is empty, and in one that is not trusted Gemini CLI connects to no MCP server.
	return args, []string{geminiTrustVariable + "=true"}, err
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
