//go:build e2e

package headless_test

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

func TestACommandIsConfinedAndGetsOnlyTheVariablesThatAreNamed(t *testing.T) {
	m := newMachine(t)
	m.user.Extra = []string{"NAMED=yes", "UNNAMED=no"}
	m.Options.Env = []string{"NAMED", "GIVEN=too"}
	m.Options.Command = `cat > prompt.txt; cat ` + m.keyFile + `; sleep 600 & echo "$NAMED $GIVEN $UNNAMED"`

	out := m.run("The task.")
	require.Empty(t, out.Error)
	assert.Equal(t, "yes too", out.Results[0].Words)
	assert.Zero(t, out.Results[0].Usage)
	assert.Equal(t, "The task.", read(t, filepath.Join(m.Worktree, "prompt.txt")))
	assert.Contains(t, read(t, out.Results[0].Transcript), "No such file")
	eventually(t, func() bool { return len(m.processes()) == 0 }, "nothing is left running")
}

func TestACommandAsksByItsOutputAndFailsByItsExit(t *testing.T) {
	m := newMachine(t)
	m.Options.Command = "sh"

	out := m.run("echo QUESTION: Which port?", "echo Tried.; echo It broke. >&2; exit 3")
	assert.Equal(t, "Which port?", out.Results[0].Question)
	require.NotNil(t, out.Failure, out.Error)
	assert.Contains(t, out.Failure.Reason, "exit status 3")
	assert.Equal(t, "Tried.\nIt broke.", out.Results[1].Words)
}

func TestTheNetworkIsOpenOnlyWhenAskedFor(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	dial := "bash -c ': < /dev/tcp/" + strings.Replace(server.Addr().String(), ":", "/", 1) + "' && echo open"

	for name, use := range map[string]func(*machine){
		"command": func(m *machine) { m.Options.Command = dial },
		"claude": func(m *machine) {
			m.install(agents.Claude, func(turn *agents.Turn) string { return turn.Shell(dial) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			use(m)
			m.Network = true
			assert.Equal(t, "open", m.run("Dial.").Results[0].Words)
			m.Network = false
			assert.Contains(t, m.run("Dial.").Results[0].Words, "Connection refused")
		})
	}
}
