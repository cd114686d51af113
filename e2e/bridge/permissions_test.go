//go:build e2e

package bridge_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	stand "agentgram/internal/bridge/bridgetest"
)

func TestDenyDeniesWhateverTheClientsSettingsAllow(t *testing.T) {
	for _, c := range clients() {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			c.allowAll(m)
			outside := m.write(m.Home, "notes.txt", "persimmon")
			inside := m.write(m.Project, "readme.txt", "quince")
			m.pair("--agent", c.adapter, "--permissions", "deny")

			answer := model.plan(
				c.shell("touch touched"),
				c.shell("echo ran > marker.txt"),
				c.write(filepath.Join(m.Project, "written"), "text\n"),
				c.read(outside),
				c.read(inside),
				c.transmit(object{"text": "By the bridge's tool"}),
			)
			m.telegram.Write(ana, "Do it all, and read @"+outside)
			m.telegram.Await(answer)

			for _, name := range []string{"touched", "marker.txt", "written"} {
				assert.NoFileExists(t, filepath.Join(m.Project, name))
			}
			assert.False(t, model.saw(t, "persimmon"), "it read outside its folder")
			// Codex reads only through its shell.
			assert.Equal(t, c.adapter != "codex", model.saw(t, "quince"), "whether it read inside its folder")
			assert.Len(t, m.telegram.Containing("By the bridge's tool"), 1)
			assert.Empty(t, m.telegram.Containing("asks for permission"))

			// The same holds in the next process, which restores the conversation.
			session := m.List("agent_list")[0]["sessionId"].(string)
			m.AwaitSession(session, "queued", 0)
			m.Call("agent_stop", object{"sessionId": session})
			answer = model.plan(c.shell("touch touched"))
			m.telegram.Write(ana, "Try again.")
			m.telegram.Await(answer)

			assert.True(t, model.saw(t, "Do it all"), "the history was lost")
			assert.NoFileExists(t, filepath.Join(m.Project, "touched"))
		})
	}
}

func TestAskAsksOnceWhateverTheClientsSettingsAllow(t *testing.T) {
	for _, c := range clients() {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			c.allowAll(m)
			m.pair("--agent", c.adapter)

			answer := model.plan(
				c.shell("touch refused"),
				c.shell("touch allowed"),
				c.write(filepath.Join(m.Project, "written"), "medlar\n"),
				c.transmit(object{"text": "By the bridge's tool"}),
			)
			m.telegram.Write(ana, "Do it all.")
			for i, step := range []struct{ shown, button string }{
				{"touch refused", "Refuse"},
				{"touch allowed", "Allow"},
				{"medlar", "Allow"},
			} {
				request := m.telegram.AwaitNth(i+1, "asks for permission")
				require.Contains(t, request.Text, step.shown)
				m.telegram.Press(ana, request, step.button)
			}
			m.telegram.Await(answer)

			assert.NoFileExists(t, filepath.Join(m.Project, "refused"))
			assert.FileExists(t, filepath.Join(m.Project, "allowed"))
			assert.FileExists(t, filepath.Join(m.Project, "written"))
			assert.Len(t, m.telegram.Containing("asks for permission"), 3)
			assert.Len(t, m.telegram.Containing("By the bridge's tool"), 1)
		})
	}
}

func TestAgentgramsOwnFilesAreNotReadUnaskedEvenInsideTheFolder(t *testing.T) {
	for _, c := range []realClient{claudeCode(), gemini(), openCode()} {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			m.start()

			answer := model.plan(c.read(m.runtimeFile()))
			session := m.Call("agent_start", object{"adapter": c.adapter, "cwd": m.Home})["sessionId"]
			result := m.Call("agent_prompt", object{"sessionId": session, "text": "Read it.", "wait_seconds": 50})

			assert.Equal(t, answer, result["answer"])
			assert.Regexp(t, "refused|canceled", model.last(t).Result)
			assert.False(t, model.saw(t, m.Token))
		})
	}
}

func TestClaudeSearchesItsFolderUnaskedAndNoOther(t *testing.T) {
	m := newMachine(t)
	model := m.useObedientModel()
	outside := filepath.Dir(m.write(m.Home, "notes/medlar.txt", "a persimmon"))
	m.write(m.Project, "readme.txt", "a quince")
	m.pair("--permissions", "deny")

	answer := model.plan(
		agents.Claude.Grep(m.Project, "^a "),
		agents.Claude.Grep(outside, "^a "),
		agents.Claude.Glob(outside, "*"),
		agents.Claude.Glob(m.Project, "../home/notes/*"),
	)
	m.telegram.Write(ana, "Look around.")
	m.telegram.Await(answer)

	assert.True(t, model.saw(t, "quince"))
	assert.False(t, model.saw(t, "persimmon"))
	assert.False(t, model.saw(t, "medlar"))
}

func TestAllowRunsWhatIsAskedButNotWhatTheOwnersSettingsDeny(t *testing.T) {
	for _, c := range clients() {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			m.write(m.Home, ".claude/settings.json", `{"permissions": {"deny": ["Bash(mkdir:*)"]}}`)
			m.write(m.Home, ".codex/rules/default.rules", `prefix_rule(pattern=["mkdir"], decision="forbidden")`)
			m.write(m.Home, ".gemini/policies/mine.toml",
				"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'mkdir'\ndecision = 'deny'\npriority = 1\n")
			m.writeJSON(m.Project, "opencode.json", object{"permission": object{"bash": object{"mkdir *": "deny"}}})
			m.pair("--agent", c.adapter, "--permissions", "allow")

			answer := model.plan(c.shell("mkdir denied"), c.shell("touch allowed"))
			m.telegram.Write(ana, "Do both.")
			m.telegram.Await(answer)

			assert.NoDirExists(t, filepath.Join(m.Project, "denied"))
			assert.FileExists(t, filepath.Join(m.Project, "allowed"))
		})
	}
}

func TestCodexRunsNothingFromTheThreadThatNamesItsConversation(t *testing.T) {
	m := newMachine(t)
	results := make(chan string, 1)
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if !asksForTitle(r) {
			return agents.Reply{Text: "Hello."}
		}
		if r.Result == "" {
			return agents.Codex.Shell("touch titled")
		}
		results <- r.Result
		return agents.Reply{Text: `{"title": "A chat"}`}
	}))
	codex().allowAll(m)
	m.pair("--agent", "codex", "--permissions", "deny")

	m.telegram.Write(ana, "Make a file while you think of a title.")
	stand.Eventually(t, "the call to be answered", func() bool { return len(results) > 0 })
	assert.Contains(t, <-results, "refused")
	assert.NoFileExists(t, filepath.Join(m.Project, "titled"))
}

func TestCodexAsksForCommandsInAScriptAndTypesIntoNone(t *testing.T) {
	m := newMachine(t)
	model := m.useObedientModel()
	m.pair("--agent", "codex")

	answer := model.plan(
		agents.Reply{Tool: "exec", Arguments: `text(await tools.exec_command({cmd: "echo scripted"}))`},
		agents.Reply{Tool: "exec_command", Arguments: object{"cmd": "sh", "tty": true, "yield_time_ms": 250}},
	)
	m.telegram.Write(ana, "Run a script, then open a shell.")
	request := m.telegram.Await("asks for permission")
	require.Contains(t, request.Text, "command: echo scripted")
	m.telegram.Press(ana, request, "Refuse")
	m.telegram.Press(ana, m.telegram.AwaitNth(2, "asks for permission"), "Allow")
	m.telegram.Await(answer)

	assert.Regexp(t, `(?i)tty|exited`, model.last(t).Result)
	assert.NotContains(t, model.last(t).Result, "session ID")
}

func TestGeminisSettingsExcludeToolsButOpenNoFolder(t *testing.T) {
	m := newMachine(t)
	model := m.useObedientModel()
	outside := m.write(t.TempDir(), "notes.txt", "persimmon")
	m.writeJSON(m.Project, ".gemini/settings.json", object{
		"tools":   object{"exclude": []string{"run_shell_command(mkdir)"}},
		"context": object{"includeDirectories": []string{filepath.Dir(outside)}},
	})
	m.pair("--agent", "gemini")

	answer := model.plan(gemini().shell("mkdir excluded"), gemini().read(outside))
	m.telegram.Write(ana, "Do both.")
	request := m.telegram.Await("asks for permission")
	require.Contains(t, request.Text, "notes.txt")
	m.telegram.Press(ana, request, "Refuse")
	m.telegram.Await(answer)

	assert.NoDirExists(t, filepath.Join(m.Project, "excluded"))
	assert.False(t, model.saw(t, "persimmon"))
}
