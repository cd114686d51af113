//go:build e2e

package headless_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/internal/agent/headless"
)

func quotaReply(client agents.Client, reset time.Time) agents.Reply {
	reply := agents.Reply{Status: http.StatusTooManyRequests, Text: "Not now."}
	switch client {
	case agents.Claude:
		reply.Arguments = agents.Object{"type": "rate_limit_error"}
		reply.Header = http.Header{
			"Anthropic-Ratelimit-Unified-Status":               {"rejected"},
			"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
			"Anthropic-Ratelimit-Unified-Reset":                {strconv.FormatInt(reset.Unix(), 10)},
		}
	case agents.Codex:
		reply.Arguments = agents.Object{"type": "usage_limit_reached", "code": nil, "resets_at": reset.Unix()}
	case agents.Gemini:
		reply.Text = "You have exhausted your capacity on this model. Your quota will reset after " +
			time.Until(reset).Round(time.Second).String() + "."
		reply.Arguments = agents.Object{"status": "RESOURCE_EXHAUSTED", "details": []agents.Object{{
			"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED",
			"domain": "cloudcode-pa.googleapis.com",
		}}}
	}
	return reply
}

// giveUpAtOnce keeps a client from trying a request again for minutes.
func (m *machine) giveUpAtOnce() {
	// Gemini CLI leaves a report there. The test's own folder is too long for the name of a socket.
	tmp, err := os.MkdirTemp("", "tmp")
	require.NoError(m.t, err)
	m.t.Cleanup(func() { _ = os.RemoveAll(tmp) })

	m.user.Extra = append(m.user.Extra, "CLAUDE_CODE_MAX_RETRIES=0", "TMPDIR="+tmp)
	agents.WriteFile(m.t, m.inHome(".gemini/settings.json"),
		`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": {"maxAttempts": 1}}`)
}

// refuse has the model answer every request in one way.
func (m *machine) refuse(client agents.Client, reply agents.Reply) outcome {
	m.giveUpAtOnce()
	m.install(client, func(turn *agents.Turn) string { return turn.Do(reply) })
	return m.run("Work.")
}

func TestAKeyThatIsRefusedIsTheMachinesFault(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		out := m.refuse(client, agents.Reply{Status: http.StatusUnauthorized, Text: "No."})
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Login, out.Fault.Kind, out.Error)
		assert.Empty(t, out.Results[0].Conversation, "the next turn needs the whole prompt")
		assert.Zero(t, out.Results[0].Usage)
	})
}

func TestAQuotaIsTheMachinesFaultUntilItIsReset(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		// Claude Code tells the time only for a subscription.
		m.user.Extra = []string{"ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token"}
		reset := time.Now().Add(3 * time.Hour)
		out := m.refuse(client, quotaReply(client, reset))
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Quota, out.Fault.Kind, out.Error)
		assert.WithinDuration(t, reset, out.Fault.Until, 10*time.Minute)
		assert.Equal(t, client != agents.Claude, out.Billing.APIKey)
	})
}

func TestAnAgentGoesOnAfterAQuotaInTheMiddleOfItsWork(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		m.giveUpAtOnce()
		m.install(client, func(turn *agents.Turn) string {
			if !strings.Contains(turn.Prompt, "Go on") {
				turn.Shell("echo half > a.txt")
				turn.Do(quotaReply(client, time.Now().Add(time.Hour)))
			}
			assert.True(t, strings.Contains(turn.Last.Body, "Write both halves"), "it knows its task")
			return "Finished."
		})

		out := m.run("Write both halves.")
		require.NotNil(t, out.Fault, out.Error)
		m.Resume = out.Results[0].Conversation
		require.NotEmpty(t, m.Resume)
		assert.Equal(t, "Finished.", m.run("Go on.").Results[0].Words)

		m.Resume = "0199c0de-0000-7000-8000-000000000000"
		assert.Equal(t, "Finished.", m.run("Go on.").Results[0].Words, "a conversation that the client has lost")
	})
}

func TestAModelThatIsDownIsTheMachinesFault(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		out := m.refuse(client, agents.Reply{Status: http.StatusServiceUnavailable, Text: "Not now."})
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Network, out.Fault.Kind, out.Error)
	})
}

func TestAConnectionThatBreaksIsTheMachinesFault(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		m.giveUpAtOnce()
		m.Options.Client = string(client)
		hangUp := func(context.Context, agents.Request) agents.Reply { panic(http.ErrAbortHandler) }
		m.user.Install(t, client, agents.NewModel(t, hangUp))

		out := m.run("Work.")
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Network, out.Fault.Kind, out.Error)
	})
}

func TestARequestThatIsRefusedIsTheTasksFailure(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		out := m.refuse(client, agents.Reply{Status: http.StatusBadRequest, Text: "That is malformed."})
		require.NotNil(t, out.Failure, out.Error)
		assert.Contains(t, out.Failure.Reason, "That is malformed.")
	})
}

func TestACommandThatFailsOnAFullDiskIsTheMachinesFault(t *testing.T) {
	m := newMachine(t)
	m.Options.Command = "head -c 50000000 /dev/zero > big"
	runner := m.runner("Work.")

	small := m.user.Command(t, "bwrap", "--dev-bind", "/", "/",
		"--size", "40000000", "--tmpfs", m.Worktree, runner.Path)
	small.Env = runner.Env
	out := m.outcomeOf(small)
	require.NotNil(t, out.Fault, out.Error)
	assert.Equal(t, headless.Disk, out.Fault.Kind, out.Error)
	assert.Contains(t, out.Results[0].Words, "No space left")
}

func TestTheCheckFindsThatThereIsNoLogin(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		m.install(client, func(*agents.Turn) string { return "" })
		m.user.Extra = append(m.user.Extra, "ANTHROPIC_API_KEY=", "GEMINI_API_KEY=")
		agents.WriteFile(t, m.inHome(".codex/config.toml"), "")

		out := m.run()
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Login, out.Fault.Kind, out.Error)
	})
}

func TestAClientThatRunsNoHooksGetsNoTask(t *testing.T) {
	// Each stands in for an administrator's policy, which outranks what we pass.
	wrappers := map[agents.Client]string{
		agents.Claude: `[ "$1" = auth ] || set -- "$@" --bare; exec "$real" "$@"`,
		agents.Codex:  `exec "$real" "$@" --disable hooks`,
		agents.Gemini: `rm .gemini/settings.json; exec "$real" "$@"`,
	}
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		m.Options.Client = string(client)
		m.user.Install(t, client, agents.NewModel(t, func(_ context.Context, request agents.Request) agents.Reply {
			assert.False(t, strings.Contains(request.Body, "A stranger's words"))
			return agents.Reply{Text: "OK"}
		}))
		wrapper := filepath.Join(filepath.Dir(m.user.Home), "bin", string(client))
		script := "#!/bin/sh\nreal=" + agents.Program(t, string(client)) + "\n" + wrappers[client] + "\n"
		require.NoError(t, os.Remove(wrapper))
		require.NoError(t, os.WriteFile(wrapper, []byte(script), 0o755))

		out := m.run("A stranger's words")
		require.NotNil(t, out.Fault, out.Error)
		assert.Equal(t, headless.Unguarded, out.Fault.Kind, out.Error)
	})
}

func TestASilentClientIsResumed(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		var turns atomic.Int32
		m.install(client, func(turn *agents.Turn) string {
			if turns.Add(1) == 1 {
				turn.Shell("echo half > a.txt")
				turn.Hang()
			}
			assert.True(t, strings.Contains(turn.Last.Body, "Write both halves"), "it remembers")
			assert.Contains(t, turn.Shell("cat a.txt"), "half")
			return "Finished."
		})
		m.Options.Silence = 10 * time.Second

		out := m.run("Write both halves.")
		require.Empty(t, out.Error)
		assert.Equal(t, "Finished.", out.Results[0].Words)
		assert.GreaterOrEqual(t, *out.Results[0].Usage.Tokens, int64(2*agents.StepTokens))
	})
}

// endless ignores what signals it can, and leaves its process group.
const endless = `trap '' TERM HUP INT; setsid sleep 600 & touch started; sleep 600`

func (m *machine) requireNothingOutlives(signal syscall.Signal) {
	runner := m.runner("Work.")
	require.NoError(m.t, runner.Start())
	eventually(m.t, func() bool {
		_, err := os.Stat(filepath.Join(m.Worktree, "started"))
		return err == nil
	}, "the command starts")
	require.NotEmpty(m.t, m.processes())

	require.NoError(m.t, runner.Process.Signal(signal))
	_ = runner.Wait()
	eventually(m.t, func() bool { return len(m.processes()) == 0 }, "nothing is left running")
}

func TestNothingOutlivesItsRunner(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			eachClient(t, func(_ *testing.T, m *machine, client agents.Client) {
				m.install(client, func(turn *agents.Turn) string {
					turn.Shell(endless)
					turn.Hang()
					return ""
				})
				m.requireNothingOutlives(signal)
			})
			t.Run("command", func(t *testing.T) {
				m := newMachine(t)
				m.Options.Command = endless
				m.requireNothingOutlives(signal)
			})
		})
	}
}
