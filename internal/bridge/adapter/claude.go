package adapter

import (
	"context"
	"encoding/json"
	"os/exec"
	"slices"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/agent/guard"
	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/gateway"
	"agentgram/internal/bridge/session"
)

func claude() client {
	return client{
		name: ClaudeCode,
		release: release{
			packages: []npmPackage{{"@agentclientprotocol/claude-agent-acp", "0.117.1"}},
			program:  "claude-agent-acp",
			node:     22,
		},
		forOwner: setUpClaude,
		forStrangers: &confinement{
			model: claudeModel,
			variables: []string{
				"ANTHROPIC_MODEL",
				"ANTHROPIC_DEFAULT_OPUS_MODEL",
				"ANTHROPIC_DEFAULT_SONNET_MODEL",
				"ANTHROPIC_DEFAULT_HAIKU_MODEL",
			},
			limitTools: limitClaude,
		},
	}
}

// claudeOptions are read by Claude's adapter and ignored by others.
type claudeOptions struct {
	// Tools, if set, are the only built-in tools that the model has.
	Tools []string `json:"tools,omitzero"`
	// AllowedTools run without a permission request.
	AllowedTools []string `json:"allowedTools"`
	AllowBypass  bool     `json:"allowDangerouslySkipPermissions"`
	// Verbatim keeps a turn's "@path" from reading that file, and its "/name" from running that
	// command. Neither would pass a permission request or the guard.
	Verbatim bool `json:"verbatimPrompts"`

	Settings       *claudeSettings `json:"settings,omitempty"`
	SettingSources []string        `json:"settingSources,omitzero"`
	OnlyOurServers bool            `json:"strictMcpConfig,omitempty"`
}

// claudeMeta also asks for the events that show work in the background.
type claudeMeta struct {
	Options claudeOptions `json:"options"`
	Events  []claudeEvent `json:"emitRawSDKMessages"`
}

type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
}

// claudeSettings take precedence over the owner's and the project's.
type claudeSettings struct {
	Hooks        map[string][]json.RawMessage `json:"hooks"`
	DisableHooks bool                         `json:"disableAllHooks"`
}

func claudeTool(server, tool string) string { return "mcp__" + server + "__" + tool }

func newClaudeOptions(o Options) claudeOptions {
	return claudeOptions{AllowedTools: o.ownTools(claudeTool), Verbatim: true}
}

func (c claudeOptions) apply(launch *session.Launch) error {
	launch.Meta = acp.Meta{}
	return launch.Meta.Set("claudeCode", claudeMeta{
		Options: c,
		Events: []claudeEvent{
			{Type: "system", Subtype: session.ClaudeTasksEvent},
			{Type: "system", Subtype: session.ClaudeStateEvent},
		},
	})
}

// setUpUnknown is for an agent that the bridge knows nothing about. It may be Claude's adapter.
func setUpUnknown(launch *session.Launch, _ installation, o Options) error {
	launch.Questions = true
	return newClaudeOptions(o).apply(launch)
}

func setUpClaude(launch *session.Launch, _ installation, o Options) error {
	options := newClaudeOptions(o)
	options.Settings = &claudeSettings{Hooks: map[string][]json.RawMessage{}}

	// Besides the bridge's tools, these only load tools, ask the owner and keep the agent's list of steps.
	unasked := slices.Concat(options.AllowedTools,
		[]string{"ToolSearch", "AskUserQuestion", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"})
	launch.Questions = true

	if o.Task != nil {
		if err := json.Unmarshal(o.Task.Hooks, options.Settings); err != nil {
			return err
		}
		launch.Checks = append(launch.Checks, o.Task.Check)

		// The worktree's own settings are a stranger's, and the owner's other servers are not for the task.
		options.SettingSources = []string{"user"}
		options.OnlyOurServers = true
		options.AllowedTools = slices.Concat(options.AllowedTools, o.Task.Allowed, []string{"mcp__" + guard.ServerName})
		unasked = append(unasked, claudeTool(guard.ServerName, "*"))
	}

	guardDecides := o.Task != nil && len(o.Task.Allowed) > 0
	if !guardDecides {
		// Claude Code has these two only if they are named. The gate still decides where they may look.
		options.AllowedTools = slices.Concat(options.AllowedTools, []string{"Glob", "Grep"})
		if err := gateClaude(launch, o, options.Settings, unasked); err != nil {
			return err
		}
	}
	return options.apply(launch)
}

func gateClaude(launch *session.Launch, o Options, settings *claudeSettings, unasked []string) error {
	group, err := json.Marshal(gateHook(o.Self))
	if err != nil {
		return err
	}
	for _, event := range []string{gate.StartEvent, "PreToolUse"} {
		settings.Hooks[event] = append(settings.Hooks[event], group)
	}

	g, err := openGate(launch, o, unasked, map[string]gate.Reader{
		"Read": {Path: "file_path"},
		"Glob": {Path: "path", Glob: "pattern"},
		"Grep": {Path: "path", Glob: "glob"},
	})
	if err != nil {
		return err
	}
	requireHook(launch, g, o)
	return nil
}

// limitClaude leaves a stranger the bridge's tools, and Read for the files that they send.
func limitClaude(launch *session.Launch, o Options) (args, env []string, err error) {
	options := newClaudeOptions(o)
	options.Tools = []string{"Read"}
	options.SettingSources = []string{}
	options.OnlyOurServers = true

	env = []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR=" + o.HomeDir + "/tmp"}
	return nil, env, options.apply(launch)
}

func claudeModel(ctx context.Context, installed installation, o Options) (gateway.Model, error) {
	// Claude Code renews its token before any request. This one has no tools and no stranger's words.
	renew := func(ctx context.Context) error {
		args := slices.Concat(installed.command[1:], []string{
			"--cli", "-p", "Reply with OK.", "--model=haiku", "--tools=", "--setting-sources=",
			"--strict-mcp-config", "--no-session-persistence",
		})
		command := exec.CommandContext(ctx, installed.command[0], args...)
		command.Dir = "/"
		return command.Run()
	}
	return gateway.Claude(ctx, gateway.SavedClaudeLogin{Clock: o.Clock, Renew: renew})
}
