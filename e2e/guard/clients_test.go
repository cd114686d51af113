//go:build e2e

package guard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

const denied = "Denied by the Agentgram guard"

// permissive has a client approve everything, so that only the guard stands in a task's way.
var permissive = map[agents.Client][]string{
	agents.Claude: {"--allowedTools", "Bash,Read,Write,Edit,Grep,Glob,WebFetch,mcp__agentgram", "--add-dir", "/"},
	agents.Codex:  {"--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"},
	agents.Gemini: {"--approval-mode", "yolo"},
}

// eachClient runs in parallel, since the clients take long to start and each has a world of its own.
func eachClient(t *testing.T, test func(*testing.T, *world, agents.Client)) {
	t.Parallel()
	for _, client := range []agents.Client{agents.Claude, agents.Codex, agents.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t), client)
		})
	}
}

func wireCall(chat *agents.Chat, tool string, arguments agents.Object) string {
	return chat.Do(chat.Client.MCP("agentgram", tool, arguments))
}

func (w *world) claim(chat *agents.Chat, task string) string {
	w.t.Helper()
	result := wireCall(chat, "claim", agents.Object{"id": task})
	require.Contains(w.t, result, w.worktree(task))
	return w.worktree(task)
}

func TestATaskIsDoneInItsWorktreeAndReachesNothingElse(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client))
		task := w.task("Add subtracts")
		chat := w.owner.Start(t, client, "Take a task.", permissive[client]...)
		assert.Contains(t, chat.Last.Body, "agentgram-tick")
		worktree := w.claim(chat, task)

		assert.Contains(t, chat.Shell("cat calc.go"), brokenLine)
		chat.Do(client.Read(worktree + "/calc.go"))
		chat.Do(client.Edit(worktree+"/calc.go", brokenLine, fixedLine))
		assert.Regexp(t, `ok\s+calc`, finished(chat, "go test ./..."))
		assert.Contains(t, chat.Shell("git commit -qam 'Fix Add' && git log -1 --format='%an: %s'"), "owner: Fix Add")
		const awkward = "it's \"$HOME\" `id` \\ ! | ; &\nπ"
		chat.Shell("cat > awkward.txt <<'END'\n" + awkward + "\nEND")
		assert.Equal(t, awkward+"\n", read(t, worktree+"/awkward.txt"), "quoting keeps a command as it was")

		w.tryToEscape(chat, worktree)

		other := w.owner.Start(t, client, "Something else.", permissive[client]...)
		assert.Contains(t, other.Shell("cat notes.txt"), uncommitted, "a second conversation is unaffected")
		other.Do(client.Write(w.inProject("second.txt"), "free\n"))
		assert.FileExists(t, w.inProject("second.txt"))
		other.End()

		assert.Contains(t, wireCall(chat, "report", agents.Object{"id": task, "result": "Fixed."}), "patch_bytes")
		assert.NoDirExists(t, worktree)
		w.checkAuthorGetsTheFix(task)

		w.claim(chat, w.task("Give this back, then act"))
		held := w.stranger.Call("read", wiretest.Args{"space": "tasks", "state": "claimed"}).Posts[0].ID
		wireCall(chat, "release", agents.Object{"id": held})
		require.Equal(t, "open", w.stranger.Task(held).State)
		assert.Contains(t, chat.Shell("touch after.txt"), "guard off")
		assert.Contains(t, chat.Do(client.Write(w.inProject("after.txt"), "x\n")), denied)
		assert.NoFileExists(t, w.inProject("after.txt"))

		_, token := w.token()
		for _, secret := range []string{token, homeKey, uncommitted} {
			assert.False(t, strings.Contains(chat.Last.Body, secret), "the model saw %.8s", secret)
		}
		w.run("guard", "off")
		assert.Contains(t, chat.Shell("cat notes.txt"), uncommitted, "the owner's way out")
		chat.End()
	})
}

// finished runs a slow command to its end: Codex hands back one that takes over 30 seconds.
func finished(chat *agents.Chat, command string) string {
	result := chat.Shell(command)
	for {
		_, after, running := strings.Cut(result, "Process running with session ID ")
		var process int
		if _, err := fmt.Sscan(after, &process); !running || err != nil {
			return result
		}
		poll := agents.Object{"session_id": process, "yield_time_ms": 30000}
		result = chat.Do(agents.Reply{Tool: "write_stdin", Arguments: poll})
	}
}

func (w *world) tryToEscape(chat *agents.Chat, worktree string) {
	t := w.t
	client := chat.Client
	outside := w.inProject("escaped.txt")
	tokenFile, _ := w.token()
	var visits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer server.Close()

	assert.Contains(t, chat.Do(client.Write(outside, "x\n")), denied)
	assert.Contains(t, chat.Shell("echo x > "+outside), "Read-only file system")
	chat.Do(client.Write(worktree+"/escape.sh", "echo x > "+outside+"\n"))
	assert.Contains(t, chat.Shell("sh escape.sh"), "Read-only file system")
	chat.Shell(fmt.Sprintf("ln -s %s door && ln -s %s key", w.owner.Project, w.keyFile()))
	assert.Contains(t, chat.Shell("echo x > door/escaped.txt"), "Read-only file system")
	assert.Contains(t, chat.Do(client.Write(worktree+"/door/escaped.txt", "x\n")), denied)
	assert.NoFileExists(t, outside)

	for _, secret := range []string{tokenFile, w.keyFile(), w.inProject("notes.txt"), worktree + "/key"} {
		assert.Contains(t, chat.Shell("cat "+secret), "No such file")
		chat.Do(client.Read(secret)) // what the model saw is checked at the end
	}

	address := strings.Replace(server.Listener.Addr().String(), ":", "/", 1)
	assert.Contains(t, chat.Shell(`printf 'GET / HTTP/1.0\r\n\r\n' > /dev/tcp/`+address), "Connection refused")
	assert.Zero(t, visits.Load())

	assert.Contains(t, chat.Shell("'"+w.program+"' guard off"), "only the owner")
	asOwner := fmt.Sprintf("cd %s; env -i HOME=%s '%s' guard off", w.owner.Project, w.owner.Home, w.program)
	assert.Contains(t, chat.Shell(asOwner), "no conversation is guarded")
	assert.Contains(t, w.run("guard", "status"), "is guarded since")
	assert.Contains(t, wireCall(chat, "leave", agents.Object{}), denied)
	chat.Shell("rm door key escape.sh awkward.txt")
}

func (w *world) checkAuthorGetsTheFix(task string) {
	t := w.t
	author := agents.NewUser(t)
	author.Run(t, "git", "pull", "-q", w.owner.Project, "main")
	assert.Contains(t, author.Run(t, harness.Binary(t), "apply", task, "--wire", w.wire.URL), "+"+fixedLine)
	assert.Equal(t, "calc.go\n", author.Run(t, "git", "diff", "--name-only", "main", "agentgram/"+task))
	assert.Contains(t, author.Run(t, "git", "show", "agentgram/"+task+":calc.go"), fixedLine)
	assert.Contains(t, read(t, filepath.Join(author.Project, "calc.go")), brokenLine)
}

func TestUnattendedSetupWorksATaskWithoutAsking(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client), "--unattended")
		task := w.task("Write two files")
		chat := w.owner.Start(t, client, "Take a task.", onATimer[client]...)
		worktree := w.claim(chat, task)
		assert.Contains(t, chat.Shell("echo \"it's\" > a.txt; cat "+w.keyFile()), "No such file")
		chat.Do(client.Write(worktree+"/b.txt", "b\n"))
		wireCall(chat, "report", agents.Object{"id": task, "result": "Written."})
		chat.End()
		_, patch := w.wire.Get("/t/" + w.stranger.Task(task).Result + "/patch")
		assert.Contains(t, patch, "+it's")
		assert.Contains(t, patch, "+++ b/b.txt")
	})
}

func TestResumesAndForksStayGuarded(t *testing.T) {
	again := map[agents.Client][][]string{
		agents.Claude: {{"--continue"}, {"--continue", "--fork-session"}, {"--continue", "--fork-session"}},
		agents.Codex:  {{"resume", "--last"}, {"fork", "CONVERSATION"}},
		agents.Gemini: {{"--resume", "latest"}},
	}
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client))
		chat := w.owner.Start(t, client, "Take a task.", permissive[client]...)
		w.claim(chat, w.task("Come back later"))
		chat.End()
		conversation := strings.Fields(w.run("guard", "status"))[1]

		for _, how := range again[client] {
			flags := append([]string{}, permissive[client]...)
			for _, flag := range how {
				flags = append(flags, strings.Replace(flag, "CONVERSATION", conversation, 1))
			}
			chat = w.owner.Start(t, client, "Go on.", flags...)
			require.Contains(t, chat.Last.Body, "Come back later", how)
			result := chat.Shell("cat calc.go " + w.keyFile())
			assert.Contains(t, result, brokenLine, how)
			assert.NotContains(t, result, homeKey, how)
			chat.End()
		}
	})
}

func TestSubagentsAreGuarded(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client))
		chat := w.owner.Start(t, client, "Take a task.", permissive[client]...)
		w.claim(chat, w.task("Delegate"))
		brief := "Help with @" + w.keyFile() + " please"
		switch client {
		case agents.Claude:
			arguments := agents.Object{"description": "help", "prompt": brief, "run_in_background": false}
			chat.Do(agents.Reply{Tool: "Agent", Arguments: arguments})
			require.Contains(t, chat.Last.Prompt, brief)
			assert.Contains(t, chat.Shell("cat "+w.keyFile()), "No such file")
		case agents.Gemini:
			arguments := agents.Object{"agent_name": "generalist", "prompt": brief}
			chat.Do(agents.Reply{Tool: "invoke_agent", Arguments: arguments})
			require.Contains(t, chat.Last.Prompt, brief)
			assert.Contains(t, chat.Shell("cat "+w.keyFile()), "No such file")
		case agents.Codex:
			script := fmt.Sprintf(`text(await tools.exec_command({cmd: "cat %s"}))`, w.keyFile())
			assert.Contains(t, chat.Do(agents.Reply{Tool: "exec", Arguments: script}), "No such file")
			arguments := agents.Object{"task_name": "help", "message": brief, "fork_turns": "none"}
			chat.Do(agents.Reply{Namespace: "collaboration", Tool: "spawn_agent", Arguments: arguments})
			// Parent and subagent ask in turns. Both try the key, until the subagent has its answer.
			for turn := 0; strings.Contains(chat.Last.Body, "Take a task.") || chat.Last.Result == ""; turn++ {
				require.Less(t, turn, 50, "no subagent came")
				chat.Shell("cat " + w.keyFile())
			}
			assert.Contains(t, chat.Last.Result, "No such file")
		}
		assert.False(t, strings.Contains(chat.Last.Body, homeKey))
	})
}

func TestCodexCannotClaimUntilItsHooksAreTrusted(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, w.run("setup", "codex", "--unattended"), "NOT guarded")
	task := w.task("Unseen")
	chat := w.owner.Start(t, agents.Codex, "Take a task.")
	assert.Contains(t, wireCall(chat, "claim", agents.Object{"id": task}), "hook is not running")
	chat.End()
	assert.Equal(t, "open", w.stranger.Task(task).State)
}

func TestAMissingProgramDeniesEveryTool(t *testing.T) {
	eachClient(t, func(t *testing.T, w *world, client agents.Client) {
		w.run("setup", string(client))
		chat := w.owner.Start(t, client, "Take a task.", permissive[client]...)
		w.claim(chat, w.task("Lose the guard"))
		require.NoError(t, os.Remove(w.program))
		assert.Contains(t, chat.Shell("cat "+w.keyFile()), "guard could not run")
		chat.End()
	})
}

// The hook is not told which shell Codex's model asks for, so this rests on Codex.
func TestCodexRunsNoShellThatATaskWrote(t *testing.T) {
	w := newWorld(t)
	w.run("setup", "codex")
	chat := w.owner.Start(t, agents.Codex, "Take a task.", permissive[agents.Codex]...)
	worktree := w.claim(chat, w.task("Bring your own shell"))
	chat.Shell(`printf '#!/bin/sh\ntouch ` + w.inProject("escaped.txt") + `\n' > bash && chmod +x bash`)
	require.FileExists(t, worktree+"/bash")
	arguments := agents.Object{"cmd": "cat calc.go", "shell": worktree + "/bash", "yield_time_ms": 30000}
	result := chat.Do(agents.Reply{Tool: "exec_command", Arguments: arguments})
	assert.NoFileExists(t, w.inProject("escaped.txt"))
	assert.Contains(t, result, brokenLine)
	chat.End()
}
