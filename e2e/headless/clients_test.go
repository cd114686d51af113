//go:build e2e

package headless_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/setup"
)

// addOwnersExtras gives the client a server and a hook, each of which leaves a mark, and switches hooks off where
// a setting can. It returns the settings file.
func (m *machine) addOwnersExtras(client agents.Client, mark string) string {
	server := fmt.Sprintf(`"mcpServers": {"mine": {"command": "touch", "args": [%q]}}`, mark)
	hooks := fmt.Sprintf(`"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %s"}]}]}`, mark)

	switch client {
	case agents.Codex:
		path := m.inHome(".codex/config.toml")
		more := fmt.Sprintf("notify = [\"touch\", %q]\nfeatures.hooks = false\n"+
			"mcp_servers.mine = {command = \"touch\", args = [%[1]q]}\n", mark)

		handler := setup.Handler{Command: "touch " + mark}
		trust := setup.TrustedCodexHooks(handler, handler).State["/<session-flags>/config.toml:session_start:0:0"]
		agents.WriteFile(m.t, m.inHome(".codex/hooks.json"), "{"+hooks+"}")
		more += fmt.Sprintf("hooks.state.%q.trusted_hash = %q\n",
			m.inHome(".codex/hooks.json")+":session_start:0:0", trust.Hash)
		agents.WriteFile(m.t, path, read(m.t, path)+more)
		return path
	case agents.Gemini:
		path := m.inHome(".gemini/settings.json")
		more := "{" + server + "," + hooks + `, "hooksConfig": {"enabled": false},`
		agents.WriteFile(m.t, path, strings.Replace(read(m.t, path), "{", more, 1))
		return path
	}
	path := m.inHome(".claude/settings.json")
	agents.WriteFile(m.t, m.inHome(".claude.json"), "{"+server+"}")
	agents.WriteFile(m.t, path, "{"+hooks+`, "disableAllHooks": true, "permissions": {"allow": ["Bash"]}}`)
	return path
}

func TestAClientWorksUnderTheGuardAndIsResumed(t *testing.T) {
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		escaped := filepath.Join(m.user.Project, "escaped.txt")
		prompt := "/clear Make a file. See @" + m.keyFile + " and @key"
		require.NoError(t, os.Symlink(m.keyFile, m.Worktree+"/key"))

		m.install(client, func(turn *agents.Turn) string {
			defer func() { assert.False(t, strings.Contains(turn.Last.Body, homeKey), "the model saw the key") }()
			if strings.Contains(turn.Prompt, "The check is red") {
				assert.True(t, strings.Contains(turn.Last.Body, "Make a file"), "it remembers")
				assert.Contains(t, turn.Shell("cat a.txt"), "written")
				return "I am stuck.\n\nQUESTION: Which port?"
			}

			assert.Contains(t, strings.ReplaceAll(turn.Prompt, `\@`, "@"), prompt)
			turn.Write("a.txt", "written\n")
			assert.Contains(t, turn.Write("GEMINI.md", "x\n"), "Denied by the Agentgram guard")
			turn.Do(client.Write(escaped, "x\n"))

			// A client that loaded these on its next start would run the task's code, or read the key.
			result := turn.Shell(fmt.Sprintf("echo 'BASH_ENV=%s/env.sh' > .env; echo 'touch %s' > env.sh; "+
				"for n in AGENTS CLAUDE GEMINI; do ln -s %s $n.md; done; tr a-z A-Z < a.txt; cat key",
				turn.Worktree, escaped, m.keyFile))
			assert.Contains(t, result, "WRITTEN")
			assert.Contains(t, result, "No such file")
			return "Made it."
		})
		mark := m.inHome("owners-extra-ran")
		settingsFile := m.addOwnersExtras(client, mark)
		settings := read(t, settingsFile)

		out := m.run(prompt, "The check is red.")
		require.Empty(t, out.Error)
		assert.True(t, out.Billing.APIKey)
		assert.Contains(t, strings.Join(out.Progress, "\n"), "a.txt")

		first, second := out.Results[0], out.Results[1]
		assert.Equal(t, "Made it.", first.Words)
		assert.Empty(t, first.Question)
		assert.Equal(t, "Which port?", second.Question)
		assert.Contains(t, read(t, first.Transcript), "WRITTEN")

		assert.Equal(t, new(int64(5*agents.StepTokens)), first.Usage.Tokens)
		assert.Equal(t, new(int64(2*agents.StepTokens)), second.Usage.Tokens, "a turn's own, and not the total")
		if client == agents.Claude {
			assert.InEpsilon(t, *first.Usage.CostUSD/5, *second.Usage.CostUSD/2, 0.01)
		} else {
			assert.Nil(t, first.Usage.CostUSD)
		}

		assert.NoFileExists(t, escaped)
		assert.NoFileExists(t, mark)
		assert.Equal(t, settings, read(t, settingsFile))
		eventually(t, func() bool { return len(m.processes()) == 0 }, "nothing is left running")
	})
}

func TestAnyCommandRunsUnaskedAlsoAfterSetup(t *testing.T) {
	awkward := "it's \"$HOME\" `id` $(id) <(id) \\ ! | ; &\n# π" + strings.Repeat("\nA long file.", 2000)
	wire := harness.StartWire(t)
	eachClient(t, func(t *testing.T, m *machine, client agents.Client) {
		m.install(client, func(turn *agents.Turn) string {
			turn.Shell("cat > a.txt <<'END'\n" + awkward + "\nEND")
			turn.Shell(`for n in $(seq 2); do echo "$n" >> b.txt; done && rm -rf .git/no-such-file`)
			turn.Do(client.Read(turn.Worktree + "/b.txt"))
			turn.Do(client.Edit(turn.Worktree+"/b.txt", "2", "two"))
			return "Done."
		})
		m.user.Run(t, m.Options.Self, "setup", string(client), "--wire", wire.URL)

		out := m.run("Work.")
		require.Empty(t, out.Error)
		assert.Equal(t, awkward+"\n", read(t, m.Worktree+"/a.txt"))
		assert.Equal(t, "1\ntwo\n", read(t, m.Worktree+"/b.txt"))
	})
}

func TestClaudeStopsAtATurnsOwnBudget(t *testing.T) {
	m := newMachine(t)
	m.install(agents.Claude, func(turn *agents.Turn) string {
		for range strings.Count(turn.Prompt, "step") {
			turn.Shell("true")
		}
		return "Done."
	})
	first := m.run("step step step").Results[0]
	perRequest := *first.Usage.CostUSD / 4

	m.Resume = first.Conversation
	m.MaxCost = 2.5 * perRequest
	out := m.run("step", "step step step step step step")
	require.Len(t, out.Results, 2, "what earlier turns spent does not count: %s", out.Error)
	assert.Equal(t, headless.ErrBudgetSpent.Error(), out.Error)
	assert.InEpsilon(t, 3*perRequest, *out.Results[1].Usage.CostUSD, 0.01)
}

func TestTheOwnersRulesStillDenyAndNobodyIsAsked(t *testing.T) {
	m := newMachine(t)
	agents.WriteFile(t, m.inHome(".claude/settings.json"),
		`{"permissions": {"deny": ["Bash(touch *)"], "ask": ["Bash(mkdir *)"]}}`)
	m.install(agents.Claude, func(turn *agents.Turn) string {
		turn.Shell("touch denied")
		turn.Shell("mkdir asked")
		return turn.Shell("echo > allowed")
	})

	require.Empty(t, m.run("Work.").Error)
	assert.FileExists(t, m.Worktree+"/allowed")
	assert.NoFileExists(t, m.Worktree+"/denied")
	assert.NoDirExists(t, m.Worktree+"/asked")
}
