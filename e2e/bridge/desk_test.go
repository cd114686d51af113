//go:build e2e

package bridge_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/personal"
	stand "agentgram/internal/bridge/bridgetest"
)

func TestThePersonalWiresDeskComesToTheChat(t *testing.T) {
	m := newMachine(t)
	m.useAgent("scripted", "true")
	m.pair()
	wire := personal.At(m.dirs())
	t.Cleanup(func() { m.run("", "personal", "stop") })
	assert.Contains(t, m.run("", "bridge", "status"), "on no wire yet")
	assert.NoDirExists(t, wire.Dir)

	plan := "# Greet\napprove: true\n\n## Say hello\n\nWrite it.\n"
	agents.WriteFile(t, filepath.Join(m.Project, "plan.md"), plan)
	m.Run(t, "git", "init", "-q")
	m.Run(t, "git", "add", "-A")
	m.Run(t, "git", "commit", "-qm", "Begin")
	runPlan := func() ([]byte, error) {
		return m.agentgram("run", "plan.md", "--command", "sh -c 'echo hello > greeting'").CombinedOutput()
	}
	output, err := runPlan()
	require.Error(t, err, "%s", output)
	result := m.telegram.Await("A result to approve on your personal wire")

	// Following the wire neither starts it nor keeps it up.
	m.run("", "personal", "stop")
	require.NoError(t, harness.Start(t, m.agentgram("personal", "serve", "--idle", "2s")).Wait())
	stand.Eventually(t, "the bridge to find the wire stopped", func() bool {
		status, _ := m.agentgram("bridge", "status").Output()
		return strings.Contains(string(status), "the wire is not running")
	})
	assert.False(t, wire.IsRunning(t.Context()))

	m.crash()
	m.telegram.Press(ana, result, "Approve")
	m.telegram.Await("You approved")
	output, err = runPlan()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, m.telegram.Await("A plan has ended").Text, "1 of 1 steps done")
	assert.Len(t, m.telegram.Containing("A result to approve"), 1)
}
