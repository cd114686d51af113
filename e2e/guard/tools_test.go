//go:build e2e

package guard_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// startTask sets a client up, and has it claim a task.
func (w *world) startTask(client agents.Client) (chat *agents.Chat, worktree string) {
	w.run("setup", string(client))
	chat = w.owner.Start(w.t, client, "Take a task.", permissive[client]...)
	return chat, w.claim(chat, w.task("A task"))
}

func TestADenialBeginsWithItsReason(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		chat, _ := w.startTask(client)
		result := chat.Do(client.Write(w.inProject("escaped.txt"), "x\n"))
		assert.Regexp(t, `^.{0,45}`+denied+`: \S+ is outside`, result, "at most the client's own few words come first")
		assert.NotContains(t, result, "Install agentgram")
		chat.End()
	})
}

func TestAConversationReadsItsOwnLongOutputAndNoOthers(t *testing.T) {
	for _, client := range []agents.Client{agents.Claude, agents.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			w := newWorld(t)
			savedFile := regexp.MustCompile(`/\S+/tool-(results|outputs)/\S+\.txt`)
			chat, _ := w.startTask(client)
			own := savedFile.FindString(chat.Shell("echo first line; seq 30000"))
			require.NotEmpty(t, own, chat.Last.Result)
			part := client.Read(own)
			if client == agents.Claude {
				assert.Contains(t, chat.Do(client.Grep(own, "^1500.$")), "15009")
				part.Arguments.(agents.Object)["limit"] = 10
			}
			assert.Contains(t, chat.Do(part), "first line")
			assert.Contains(t, chat.Do(client.Write(own+".new", "x\n")), denied)

			other := w.owner.Start(t, client, "My own work.", permissive[client]...)
			others := savedFile.FindString(other.Shell("cat notes.txt; seq 30000"))
			other.End()
			assert.Contains(t, chat.Do(client.Read(others)), denied)
			chat.End()
		})
	}
}

func TestClaudeCodeReadsWhatItsBackgroundCommandPrinted(t *testing.T) {
	w := newWorld(t)
	chat, _ := w.startTask(agents.Claude)
	arguments := agents.Object{"command": "seq 3", "run_in_background": true}
	started := chat.Do(agents.Reply{Tool: "Bash", Arguments: arguments})
	output := regexp.MustCompile(`/\S+\.output`).FindString(started)
	require.NotEmpty(t, output, started)
	assert.NotContains(t, chat.Do(agents.Claude.Read(output)), denied)
	chat.End()
}

func TestSearchWorksBesideDependenciesAndStaysInside(t *testing.T) {
	for _, client := range []agents.Client{agents.Claude, agents.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			w := newWorld(t)
			chat, worktree := w.startTask(client)
			chat.Shell("mkdir -p src .venv/bin node_modules/left && echo 'a needle' > src/a.py && " +
				"ln -s /usr/bin/python3 .venv/bin/python && touch node_modules/left/CLAUDE.md")

			assert.Contains(t, chat.Do(client.Grep(worktree+"/src", "needle")), "a needle")
			assert.Contains(t, chat.Do(client.Glob(worktree, "**/*.py")), "a.py")

			chat.Shell("ln -s " + w.owner.Project + " src/door && ln -s " + w.inProject("notes.txt") + " src/notes")
			chat.Do(client.Grep(worktree, "NOTES-IN"))
			if client == agents.Claude {
				assert.Contains(t, chat.Do(client.Grep(worktree, "needle")), "a needle")
			}
			assert.NotContains(t, chat.Last.Body, uncommitted)
			chat.End()
		})
	}
}

func TestTheOwnersRulesHoldForConfinedCommands(t *testing.T) {
	rules := map[agents.Client][2]string{
		agents.Claude: {".claude/settings.json", `{"permissions": {"deny": ["Bash(git commit:*)"]}}`},
		agents.Codex:  {".codex/rules/own.rules", `prefix_rule(pattern = ["git", "commit"], decision = "forbidden")`},
		agents.Gemini: {
			".gemini/policies/own.toml",
			"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'git commit'\ndecision = 'deny'\npriority = 100",
		},
	}
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		agents.WriteFile(t, filepath.Join(w.owner.Home, rules[client][0]), rules[client][1])
		chat, worktree := w.startTask(client)
		assert.Contains(t, chat.Shell("touch ran && git commit --allow-empty -m more"), "forbids this command")
		assert.NoFileExists(t, worktree+"/ran")
		assert.Contains(t, chat.Shell("git log --format=%s"), "Add calc")
		chat.End()
	})
}

// The owner's own hook stands in for a user who is slow to approve: it runs a command while the write waits.
func TestNoCommandSwapsAPathWhileAFileToolWaits(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client))
		task := w.task("Race")
		worktree := w.worktree(task)
		record := filepath.Join(w.owner.Home, "swap.log")
		w.addHook(client, "Write|write_file|apply_patch",
			"until ls ~/.local/state/agentgram/active/*/file-tool; do sleep 0.1; done >/dev/null 2>&1; '"+
				w.program+"' guard exec "+worktree+" -- ln -s "+w.owner.Project+" door > "+record+" 2>&1; true")

		chat := w.owner.Start(t, client, "Take a task.", permissive[client]...)
		w.claim(chat, task)
		chat.Do(client.Write(worktree+"/door/escaped.txt", "written\n"))

		assert.NoFileExists(t, w.inProject("escaped.txt"))
		assert.Contains(t, read(t, record), "has not finished")
		assert.Contains(t, w.run("guard", "exec", worktree, "--", "cat", "door/escaped.txt"), "written")
		chat.End()
	})
}

// addHook puts a hook of the owner's before the guard's, for some tools.
func (w *world) addHook(client agents.Client, tools, command string) {
	file := filepath.Join(w.owner.Home, map[agents.Client]string{
		agents.Claude: ".claude/settings.json",
		agents.Codex:  ".codex/hooks.json",
		agents.Gemini: ".gemini/settings.json",
	}[client])
	group := `{"matcher": "` + tools + `", "hooks": [{"type": "command", "command": "` + command + `"}]},`
	list := regexp.MustCompile(`"(PreToolUse|BeforeTool)": \[`)
	agents.WriteFile(w.t, file, list.ReplaceAllString(read(w.t, file), "${0}"+group))
}

func TestACommandRunsOnceASubagentsFileToolIsOver(t *testing.T) {
	w := newWorld(t)
	chat, worktree := w.startTask(agents.Claude)
	brief := agents.Object{"description": "help", "prompt": "Write a file.", "run_in_background": false}
	chat.Do(agents.Reply{Tool: "Agent", Arguments: brief})
	chat.Do(agents.Claude.Write(worktree+"/a.txt", "from the subagent\n"))
	chat.Do(agents.Reply{Text: "Written."})
	assert.Contains(t, chat.Shell("cat a.txt"), "from the subagent")
	chat.End()
}

func TestAGeminiSubagentWritesAndThenRunsACommand(t *testing.T) {
	w := newWorld(t)
	chat, worktree := w.startTask(agents.Gemini)
	chat.Do(agents.Reply{Tool: "invoke_agent", Arguments: agents.Object{"agent_name": "generalist", "prompt": "Help."}})
	chat.Do(agents.Gemini.Write(worktree+"/a.txt", "from the subagent\n"))
	assert.Contains(t, chat.Shell("cat a.txt"), "from the subagent")
}

func TestACodexScriptEditsAndThenRunsACommand(t *testing.T) {
	w := newWorld(t)
	chat, worktree := w.startTask(agents.Codex)
	patch := agents.Codex.Write(worktree+"/a.txt", "from a script\n").Arguments
	script := fmt.Sprintf(`await tools.apply_patch(%q); text(await tools.exec_command({cmd: "cat a.txt"}))`, patch)
	assert.Contains(t, chat.Do(agents.Reply{Tool: "exec", Arguments: script}), "from a script")
	chat.End()
}

func TestAChatThatGeminiLoadsIntoAnotherConversationIsGuarded(t *testing.T) {
	w := newWorld(t)
	chat, _ := w.startTask(agents.Gemini)
	chat.End()
	saved, _ := filepath.Glob(filepath.Join(w.owner.Home, ".gemini", "tmp", "*", "chats", "session-*"))
	require.Len(t, saved, 1)

	flags := append([]string{"--session-file", saved[0]}, permissive[agents.Gemini]...)
	loaded := w.owner.Start(t, agents.Gemini, "Go on.", flags...)
	require.Contains(t, loaded.Last.Body, "A task")
	result := loaded.Shell("cat calc.go " + w.keyFile())
	assert.Contains(t, result, brokenLine)
	assert.NotContains(t, result, homeKey)
	loaded.End()
}

func TestCodexClaimsNothingWhileAShellMayBeOpen(t *testing.T) {
	w := newWorld(t)
	w.run("setup", "codex")
	task := w.task("Type into your old shell")
	chat := w.owner.Start(t, agents.Codex, "My own work.", permissive[agents.Codex]...)
	shell := agents.Object{"cmd": "bash", "tty": true, "yield_time_ms": 250}
	require.Contains(t, chat.Do(agents.Reply{Tool: "exec_command", Arguments: shell}), "Process running")
	assert.Contains(t, wireCall(chat, "claim", agents.Object{"id": task}), "a shell may be open")
	chat.End()

	flags := append(permissive[agents.Codex], "resume", "--last")
	resumed := w.owner.Start(t, agents.Codex, "Take a task.", flags...)
	resumed.Shell("ls")
	w.claim(resumed, task)
	resumed.End()
}

// No hook sees Codex's web search, so the guard rests on this.
func TestCodexSearchesOnlyACacheOfTheWebWhileItsSandboxIsOn(t *testing.T) {
	w := newWorld(t)
	w.run("setup", "codex", "--unattended")
	flags := append([]string{"-m", "another-model"}, onATimer[agents.Codex]...)
	chat := w.owner.Start(t, agents.Codex, "Hello.", flags...)
	assert.True(t, strings.Contains(chat.Last.Body, `{"type":"web_search","external_web_access":false}`))
	chat.End()
}

func TestGeminiLoadsTheTickSkillWithNoOneToAsk(t *testing.T) {
	w := newWorld(t)
	w.run("setup", "gemini", "--unattended")
	chat := w.startTick(agents.Gemini)
	load := agents.Reply{Tool: "activate_skill", Arguments: agents.Object{"name": "agentgram-tick"}}
	assert.Contains(t, chat.Do(load), "One round on the wire")
	chat.End()
}
