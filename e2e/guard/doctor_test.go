//go:build e2e

package guard_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
)

// doctor returns what it prints, and requires that it fails exactly if that names something wrong.
func (w *world) doctor() string {
	output, err := w.owner.Command(w.t, w.program, "doctor").CombinedOutput()
	require.Equal(w.t, strings.Contains(string(output), "WRONG"), err != nil, "%s", output)
	return string(output)
}

func (w *world) install(client agents.Client) {
	w.owner.Install(w.t, client, agents.NewModel(w.t, func(context.Context, agents.Request) agents.Reply {
		w.t.Error("the doctor called a model")
		return agents.Reply{}
	}))
}

func TestTheDoctorNamesWhatIsWrongAndItsAdviceMendsIt(t *testing.T) {
	w := newWorld(t)
	w.install(agents.Claude)
	assert.Regexp(t, `note +claude setup .*agentgram setup claude`, w.doctor())

	w.run("setup", "claude")
	report := w.doctor()
	for _, name := range []string{"git", "sandbox", "postgres", "claude", "claude setup", "node", "wire"} {
		assert.Regexp(t, `(?m)^ok +`+name+`  `, report)
	}

	// The program moves, hooks are switched off, and the token is ended elsewhere.
	moved := w.program + "-2"
	require.NoError(t, os.Rename(w.program, moved))
	w.program = moved
	assert.Regexp(t, "WRONG +claude setup .*run `agentgram setup claude` again", w.doctor())
	w.run("setup", "claude")

	settings := filepath.Join(w.owner.Home, ".claude", "settings.json")
	agents.WriteFile(t, settings, strings.Replace(read(t, settings), "{", `{"disableAllHooks": true,`, 1))
	_, token := w.token()
	member := w.wire.Anonymous()
	member.Token = token
	member.Call("leave", nil)

	report = w.doctor()
	assert.Regexp(t, `WRONG +claude setup .*remove disableAllHooks`, report)
	assert.Regexp(t, `WRONG +wire .*not valid here.*\n.*agentgram join`, report)
	assert.NotContains(t, report, token)

	require.NoError(t, w.wire.Stop())
	assert.Regexp(t, `WRONG +wire .*`+w.wire.URL, w.doctor())
}

func TestTheDoctorKnowsWhetherCodexTrustsTheHooks(t *testing.T) {
	w := newWorld(t)
	w.install(agents.Codex)
	w.run("setup", "codex", "--unattended")
	assert.Regexp(t, `WRONG +codex setup .*trust both in /hooks`, w.doctor())

	hooks, err := setup.Setup{Client: guard.Codex, Program: w.program}.GuardHooks()
	require.NoError(t, err)
	config := filepath.Join(w.owner.Home, ".codex", "config.toml")
	trusted := setup.TrustedCodexHooks(hooks["SessionStart"][0].Hooks[0], hooks["PreToolUse"][0].Hooks[0])
	for key, trust := range trusted.State {
		key = strings.Replace(key, "/<session-flags>/config.toml", filepath.Join(w.owner.Home, ".codex/hooks.json"), 1)
		entry := fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", key, trust.Hash)
		agents.WriteFile(t, config, read(t, config)+entry)
	}
	assert.Regexp(t, `ok +codex setup`, w.doctor())

	// Codex agrees, or the claim would be refused.
	chat := w.owner.Start(t, agents.Codex, "Take a task.")
	w.claim(chat, w.task("Guarded"))
	chat.End()
}
