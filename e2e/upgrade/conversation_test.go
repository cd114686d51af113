//go:build e2e

package upgrade_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// client is where an agent client keeps its settings, and what it calls things.
type client struct {
	name, serversFile, hooksFile     string
	toolEvent, shellTool, wirePrefix string
	webTool                          string
}

var clients = []client{
	{
		name: "claude", serversFile: ".claude.json", hooksFile: ".claude/settings.json",
		toolEvent: "PreToolUse", shellTool: "Bash", wirePrefix: "mcp__agentgram__", webTool: "WebFetch",
	},
	{
		name: "codex", serversFile: ".codex/config.toml", hooksFile: ".codex/hooks.json",
		toolEvent: "PreToolUse", shellTool: "Bash", wirePrefix: "mcp__agentgram__", webTool: "mcp__web__fetch",
	},
	{
		name: "gemini", serversFile: ".gemini/settings.json", hooksFile: ".gemini/settings.json",
		toolEvent: "BeforeTool", shellTool: "run_shell_command", wirePrefix: "mcp_agentgram_", webTool: "web_fetch",
	},
}

// conversation plays a client's part: it starts the MCP server that its settings name, and runs their hook
// before each tool call.
type conversation struct {
	*machine
	client client
	id     string
	server *sdk.ClientSession
}

// hookLine is the first command that a settings file has for an event.
func (m *machine) hookLine(file, event string) string {
	type matcher struct{ Hooks []struct{ Command string } }
	settings := decode[struct{ Hooks map[string][]matcher }](m.t, read(m.t, m.Home, file))

	require.NotEmpty(m.t, settings.Hooks[event], "%s has no hook for %s", file, event)
	return settings.Hooks[event][0].Hooks[0].Command
}

// connect starts an MCP server.
func (m *machine) connect(command *exec.Cmd) *sdk.ClientSession {
	client := sdk.NewClient(&sdk.Implementation{Name: "upgrade"}, nil)
	server, err := client.Connect(m.t.Context(), &sdk.CommandTransport{Command: command}, nil)
	require.NoError(m.t, err)

	m.t.Cleanup(func() { _ = server.Close() })
	return server
}

func (c *conversation) open() {
	var settings struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers" toml:"mcp_servers"`
	}
	unmarshal := json.Unmarshal
	if filepath.Ext(c.client.serversFile) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	require.NoError(c.t, unmarshal([]byte(read(c.t, c.Home, c.client.serversFile)), &settings))

	server := settings.Servers["agentgram"]
	c.server = c.connect(c.Command(c.t, server.Command, server.Args...))
}

func (c *conversation) close() { require.NoError(c.t, c.server.Close()) }

// judge returns the input with which the hook lets a tool run, or else the hook's denial.
func (c *conversation) judge(tool, callID string, input args) (args, error) {
	c.t.Helper()
	hook := c.shell(c.hookLine(c.client.hooksFile, c.client.toolEvent))
	hook.Stdin = bytes.NewReader(bridgetest.JSON(args{
		"hook_event_name": c.client.toolEvent,
		"session_id":      c.id,
		"cwd":             c.Project,
		"tool_name":       tool,
		"tool_use_id":     callID,
		"tool_input":      input,
	}))
	var denial strings.Builder
	hook.Stderr = &denial

	output, err := hook.Output()
	if err != nil {
		require.Equal(c.t, 2, hook.ProcessState.ExitCode(), "only this code stops a tool")
		return nil, errors.New(denial.String())
	}
	if len(output) == 0 {
		return input, nil
	}

	type verdict struct {
		Input       args `json:"updatedInput"`
		GeminiInput args `json:"tool_input"`
	}
	answer := decode[struct{ HookSpecificOutput verdict }](c.t, string(output)).HookSpecificOutput
	return bridgetest.With(input, answer.Input, answer.GeminiInput), nil
}

// toolResult adds the fields that connect gives.
type toolResult struct {
	wiretest.Result
	Worktree string
}

// call uses a tool of the wire, which must succeed.
func (c *conversation) call(tool string, input args) toolResult {
	c.t.Helper()
	callID := rand.Text()
	input, err := c.judge(c.client.wirePrefix+tool, callID, input)
	require.NoError(c.t, err)

	params := &sdk.CallToolParams{Name: tool, Arguments: input}
	if c.client.name == "codex" {
		params.Meta = sdk.Meta{"callId": callID}
	}
	result, err := c.server.CallTool(c.t.Context(), params)
	require.NoError(c.t, err)

	text := result.Content[0].(*sdk.TextContent).Text
	require.False(c.t, result.IsError, "%s in %s: %s", tool, c.client.name, text)
	return decode[toolResult](c.t, text)
}

// command is a shell line as the hook lets it run.
func (c *conversation) command(line string) string {
	c.t.Helper()
	input, err := c.judge(c.client.shellTool, rand.Text(), args{"command": line})
	require.NoError(c.t, err)
	return input["command"].(string)
}
