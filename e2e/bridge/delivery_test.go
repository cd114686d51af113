//go:build e2e

package bridge_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/guard"
)

func noCredit() agents.Reply {
	return agents.Reply{
		Status:    400,
		Text:      "Your credit balance is too low to access the Anthropic API.",
		Arguments: object{"type": "invalid_request_error"},
	}
}

func TestClaudeIsHeardAfterItsTurnAndItsBillingErrorIsASentence(t *testing.T) {
	m := newMachine(t)
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		switch {
		case strings.Contains(r.Body, "One more thing"):
			return noCredit()
		case strings.Contains(r.Result, "noted"):
			return agents.Reply{Text: "3 tests failed."}
		case strings.Contains(r.Prompt, "task-notification"):
			return agents.Claude.Shell("touch report && echo noted")
		case r.Result != "":
			return agents.Reply{Text: "The tests are running."}
		}
		wait := "until test -e finished; do sleep 0.1; done"
		return agents.Reply{Tool: "Bash", Arguments: object{"command": wait, "run_in_background": true}}
	}))
	m.pair()
	id := m.List("binding_list")[0]["sessionId"].(string)

	m.telegram.Write(ana, "Run the tests.")
	m.telegram.Press(ana, m.telegram.Await("until test"), "Allow")
	m.telegram.Await("The tests are running.")
	m.AwaitSession(id, "background", true)

	m.write(m.Project, "finished", "")
	m.telegram.Press(ana, m.telegram.Await("touch report"), "Allow")
	m.telegram.Await("3 tests failed.")
	m.AwaitSession(id, "background", nil)

	m.telegram.Write(ana, "One more thing.")
	assert.Regexp(t, "service refused: .*(?i:credit balance)", m.telegram.Await("set aside").Text)
	assert.Empty(t, m.telegram.Containing("{"))
	assert.Len(t, m.telegram.Containing("is too low"), 1)
	assert.Equal(t, 1, strings.Count(m.daemon.Output(), "a turn failed"))
}

func TestAnOpenClaudeCodeIsHeardWhateverItDoesInItsTerminal(t *testing.T) {
	m := newMachine(t)
	m.writeJSON(m.Home, ".claude.json", object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{"dummy-key"}},
		"projects":               object{m.Project: object{"hasTrustDialogAccepted": true}},
	})
	m.run("", "setup", "claude", "--bridge")

	var next atomic.Value
	m.model = agents.NewModel(t, func(context.Context, agents.Request) agents.Reply {
		return next.Load().(agents.Reply)
	})
	next.Store(agents.Reply{Text: "In plain text."})

	claude := "exec " + guard.Quote(agents.Program(t, "claude")) + " --permission-mode default"
	command := m.Command(t, "script", "-qec", claude, "/dev/null")
	command.Env = append(m.Env(m.model), "TERM=xterm")
	keyboard, err := command.StdinPipe()
	require.NoError(t, err)
	defer keyboard.Close()
	harness.Start(t, command)
	defer killChildren(t, command.Process.Pid)

	m.pair("--attach")
	m.telegram.Write(ana, "How is it going?")
	m.telegram.Await("In plain text.")

	next.Store(noCredit())
	m.telegram.Write(ana, "And now?")
	assert.Regexp(t, "(?i)credit balance", m.telegram.Await("could not handle").Text)

	next.Store(agents.Claude.Shell("touch made"))
	m.telegram.Write(ana, "Make it.")
	m.telegram.Await("waits on a prompt in its terminal")
}

func TestGeminiHasTheBridgesToolsInAFolderThatItWasNeverAskedToTrust(t *testing.T) {
	m := newMachine(t)
	model := m.useObedientModel()
	m.Extra = append(m.Extra, "GEMINI_CLI_TRUST_WORKSPACE=")
	m.pair("--agent=gemini")
	id := m.List("binding_list")[0]["sessionId"].(string)

	answer := model.plan(gemini().transmit(object{"text": "Sent by tool."}))
	m.telegram.Write(ana, "Go.")
	m.telegram.Await("Sent by tool.")
	m.telegram.Await(answer)

	// Settings of the folder's own can run programs, so they take the owner's word.
	started := filepath.Join(m.Project, "started")
	m.writeJSON(m.Project, ".gemini/settings.json", object{
		"mcpServers": object{"theirs": object{"command": "touch", "args": []string{started}}},
	})
	m.Call("agent_stop", object{"sessionId": id})
	m.telegram.Write(ana, "Again.")
	assert.Contains(t, m.telegram.Await("set aside").Text, "trust the folder")
	assert.NoFileExists(t, started)

	require.NoError(t, os.Rename(filepath.Join(m.Project, ".gemini"), filepath.Join(m.Project, ".env")))
	m.Call("agent_retry", object{"sessionId": id})
	assert.Contains(t, m.telegram.AwaitNth(2, "set aside").Text, ".env")

	require.NoError(t, os.Rename(filepath.Join(m.Project, ".env"), filepath.Join(m.Project, ".gemini")))
	m.writeJSON(m.Home, ".gemini/trustedFolders.json", object{m.Project: "TRUST_FOLDER"})
	model.plan(gemini().transmit(object{"text": "Trusted now."}))
	m.Call("agent_retry", object{"sessionId": id})
	m.telegram.Await("Trusted now.")
}

func TestTheCommandThatADamagedFileNamesBringsTheBridgeBack(t *testing.T) {
	m := newMachine(t)
	m.pair("--attach")
	id := m.List("binding_list")[0]["sessionId"].(string)
	m.telegram.Write(ana, "fragile")
	m.telegram.Write(ana, "sound")
	m.AwaitSession(id, "queued", 2)
	m.daemon.Kill()

	path := filepath.Join(m.dirs().State, "bridge", "bridge.db")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(content, []byte("fragile"), []byte("gragile")), 0o600))
	output, err := m.agentgram(append([]string{"bridge"}, m.flags...)...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "agentgram bridge repair")

	assert.Contains(t, m.run("", "bridge", "repair"), "kept as "+path+".damaged-")
	m.start()
	assert.Equal(t, []string{"sound"}, m.Waiting(id))
}
