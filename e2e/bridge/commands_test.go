//go:build e2e

package bridge_test

import (
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	stand "agentgram/internal/bridge/bridgetest"
)

// fails requires a command to fail, and returns what it printed.
func (m *machine) fails(args ...string) string {
	m.t.Helper()
	output, err := m.agentgram(args...).CombinedOutput()
	require.Error(m.t, err, "%s", output)
	return string(output)
}

func TestSimulateTakesFlagsAndVariables(t *testing.T) {
	m := newMachine(t)
	m.Extra = []string{"TEXT=from a variable", "SESSION_ID=s1"}
	output := m.run("", "bridge", "simulate", "--contact", "ana", "--port", "18099")
	assert.Contains(t, output, "Session s1 received: from a variable")

	m.Extra = []string{"TEXT= "}
	assert.Contains(t, m.fails("bridge", "simulate"), "missing_text")
}

func TestImportWorksWithTheBridgeStoppedOrRunning(t *testing.T) {
	m := newMachine(t)
	token := filepath.Join(m.Home, ".agentproto", "telegram-bot-creds", "default.json")
	agents.WriteFile(t, token, `{"token":"`+stand.BotToken+`"}`)
	assert.Contains(t, m.fails("bridge", "call", "agent_list"), "no bridge is running")
	assert.Regexp(t, `bot tokens +1`, m.run("", "bridge", "import"))
	m.start()
	assert.Contains(t, m.run("", "bridge", "import"), "Skipped bot token default: the bridge already has it")
	assert.Contains(t, m.run("", "bridge", "call", "telegram_bot_token_status", "check=true"), "stand_in_bot")
	assert.Contains(t, m.fails("bridge", "call", "agent_stop", "sessionId=nobody"), `"ok": false`)
	assert.FileExists(t, token)
}

func TestADamagedStateFileStopsTheStart(t *testing.T) {
	m := newMachine(t)
	path := filepath.Join(m.Home, "state", "bridge.db")
	agents.WriteFile(t, path, "torn")
	assert.Contains(t, m.fails("bridge", "--state-dir", filepath.Dir(path)), path+": it is damaged")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "torn", string(content))
}

func TestConnectServesAnyClientAndFillsInItsSession(t *testing.T) {
	m := newMachine(t)
	transport := &sdk.CommandTransport{Command: m.agentgram("bridge", "connect")}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "any"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	defer client.Close()
	call := func(tool string, arguments object) string {
		result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		return result.Content[0].(*sdk.TextContent).Text
	}
	assert.Contains(t, call("agent_list", nil), "no bridge is running")

	m.pair("--attach")
	result := call("transmit_message", object{"provider": "telegram", "contact_ref": ana, "text": "hi"})
	assert.Contains(t, result, `"sent":true`)
	assert.Len(t, m.List("agent_list"), 1)
	m.crash()
	m.telegram.Write(ana, "a reply")
	assert.Contains(t, call("inbound_next", object{"wait_seconds": 50}), "a reply")
}

func TestAnAgentWithoutHTTPGetsItsToolsOverStdio(t *testing.T) {
	m := newMachine(t)
	agent := stand.NewAgent(t)
	m.useAgent("scripted", agent.Command(stand.StdioOnly)...)
	m.pair()
	transmit := `call agentgram-bridge transmit_message {"text":"over stdio"}`
	m.telegram.Write(ana, transmit+"\n"+`call agentgram-bridge agent_list {}`)
	m.telegram.Await("over stdio")
	m.telegram.Await("unknown tool")
}
