//go:build e2e

package guard_test

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
)

// holder plays a client that holds a task: it runs the installed hook and server, and does as they say.
type holder struct {
	*world
	id, work string
	server   *exec.Cmd
	mcp      *sdk.ClientSession
}

func newHolder(t *testing.T) *holder { return newWorld(t).hold() }

func (w *world) hold() *holder {
	t := w.t
	h := &holder{world: w}
	h.run("setup", "claude")

	var err error
	h.server = h.owner.Command(t, h.program, "connect")
	h.server.Cancel = nil // Closing the session ends it, once it has stopped filling the build cache.
	transport := &sdk.CommandTransport{Command: h.server}
	h.mcp, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = h.mcp.Close() })
	h.id = h.task("A task")
	h.work = h.worktree(h.id)
	require.Contains(t, h.call("claim", agents.Object{"id": h.id}), h.work)
	return h
}

// hook runs the installed hook from dir, and returns the rewritten input or the denial.
func (h *holder) hook(dir, tool string, input agents.Object) (agents.Object, *exec.ExitError) {
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	text := read(h.t, filepath.Join(h.owner.Home, ".claude", "settings.json"))
	require.NoError(h.t, json.Unmarshal([]byte(text), &settings))

	event, _ := json.Marshal(agents.Object{
		"hook_event_name": "PreToolUse", "session_id": "s", "cwd": dir, "tool_name": tool, "tool_input": input,
	})
	hook := h.owner.Command(h.t, "sh", "-c", settings.Hooks.PreToolUse[0].Hooks[0].Command)
	hook.Dir = dir
	hook.Stdin = strings.NewReader(string(event))
	out, err := hook.Output()
	var denial *exec.ExitError
	if err != nil {
		require.ErrorAs(h.t, err, &denial)
		require.Equal(h.t, 2, denial.ExitCode())
	}
	var answer struct {
		HookSpecificOutput struct{ UpdatedInput agents.Object }
	}
	_ = json.Unmarshal(out, &answer)
	return answer.HookSpecificOutput.UpdatedInput, denial
}

func (h *holder) call(tool string, input agents.Object) string {
	input, denial := h.hook(h.owner.Project, "mcp__agentgram__"+tool, input)
	require.Nil(h.t, denial)
	result, err := h.mcp.CallTool(h.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: input})
	require.NoError(h.t, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func (h *holder) command(line string) *exec.Cmd {
	input, denial := h.hook(h.owner.Project, "Bash", agents.Object{"command": line})
	require.Nil(h.t, denial)
	return h.owner.Command(h.t, "sh", "-c", input["command"].(string))
}

func (h *holder) works(line string) string {
	h.t.Helper()
	out, err := h.command(line).CombinedOutput()
	require.NoError(h.t, err, "%s\n%s", line, out)
	return string(out)
}

func (h *holder) fails(line string) string {
	h.t.Helper()
	out, err := h.command(line).CombinedOutput()
	assert.Error(h.t, err, "%s\n%s", line, out)
	return string(out)
}

func TestTheShellWritesNothingOutsideTheWorktree(t *testing.T) {
	h := newHolder(t)
	socket := filepath.Join(h.owner.Home, "s")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	defer listener.Close()
	agents.WriteFile(t, h.work+"/Makefile", "all:\n\ttouch ../../../made.txt\n")
	config := read(t, h.work+"/.git/config")
	h.works("make --version && node --version")

	for _, line := range []string{
		"echo ok > ../../../notes.txt", "cd ../../.. && touch made.txt", "make", "mkdir ../2",
		"touch /usr/made", "touch /made", "cat /etc/shadow",
		"chmod 777 " + h.keyFile(), "ln " + h.keyFile() + " key", "touch \"$(go env GOMODCACHE)/made\"",
		"test -w /proc/sys/kernel/hostname",
		`node -e 'require("net").connect(process.argv[1])' ` + socket,
		"git config core.fsmonitor 'touch x'", "echo x > .git/hooks/pre-commit", "echo .. > .git/commondir",
		"mv .git old", "touch .claude/settings.json", "rmdir .mcp.json", "mv .gemini old",
	} {
		h.fails(line)
	}
	assert.Equal(t, uncommitted, read(t, h.inProject("notes.txt")))
	assert.NoFileExists(t, h.inProject("made.txt"))
	assert.Equal(t, config, read(t, h.work+"/.git/config"))
}

func TestOrdinaryWorkStaysEasy(t *testing.T) {
	h := newHolder(t)
	agents.WriteFile(t, h.work+"/package.json", `{"scripts": {"test": "node -e 'console.log(6*7)'"}}`)
	assert.Contains(t, h.works("npm test"), "42")
	h.works("git switch -qc topic && git add -A && git commit -qm one && git switch -q - && git merge -q topic")
	h.works("echo x >> calc.go && git stash -q && git gc -q")
	assert.Empty(t, h.works("git status --porcelain"))
	h.works("echo kept > ~/note; echo x > /tmp/note")
	assert.Equal(t, "kept\n", h.works("cat ~/note"))
	var exit *exec.ExitError
	require.ErrorAs(t, h.command("exit 7").Run(), &exit)
	assert.Equal(t, 7, exit.ExitCode())

	h.owner.Extra = []string{"DEPLOY_PASSWORD=hunter2"}
	assert.NotRegexp(t, "hunter2|dummy-key", h.works("env; cat /proc/*/environ; true"))
}

func TestTheHookStartsFromAnyFolderAndDeniesOnDamagedState(t *testing.T) {
	h := newHolder(t)
	h.works("mkdir src")
	write := func(path string) *exec.ExitError {
		_, denial := h.hook(h.work+"/src", "Write", agents.Object{"file_path": path})
		return denial
	}
	assert.Nil(t, write("a.txt"))
	assert.Contains(t, string(write(h.inProject("a.txt")).Stderr), "outside")
	records, _ := filepath.Glob(filepath.Join(h.owner.Home, ".local/state/agentgram/active/*/task.json"))
	agents.WriteFile(t, records[0], "{")
	assert.Contains(t, string(write("a.txt").Stderr), records[0])
}

func TestASandboxThatDoesNotHoldRunsNothing(t *testing.T) {
	h := newHolder(t)
	bin := t.TempDir()
	const noSandbox = "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"\n"
	require.NoError(t, os.WriteFile(bin+"/bwrap", []byte(noSandbox), 0o755))
	h.owner.Extra = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	assert.Contains(t, h.fails("touch ran"), `["a write" "a read" "a chmod" "a Unix socket" "a TCP connection"]`)
	assert.NoFileExists(t, h.work+"/ran")
	assert.Contains(t, h.run("setup", "claude"), "does not hold")
}

func TestTheOwnerCanOpenPathsAndTheNetwork(t *testing.T) {
	h := newHolder(t)
	shared := t.TempDir()
	dial := ": > /dev/tcp/" + strings.Replace(strings.TrimPrefix(h.wire.URL, "http://"), ":", "/", 1)
	h.fails(dial)
	agents.WriteFile(t, filepath.Join(h.owner.Home, ".config/agentgram/guard.json"),
		`{"network": true, "read": ["~"], "write": ["`+shared+`"]}`)
	h.works(dial + " && cat " + h.keyFile() + " > " + shared + "/copy")
	h.fails("touch " + h.keyFile())
	tokenFile, _ := h.token()
	h.fails("cat " + tokenFile)
}

func TestARunningCommandHoldsOffFileToolsAndEndsWithTheHold(t *testing.T) {
	h := newHolder(t)
	build := harness.Start(t, h.command("echo started; sleep 600"))
	build.Await("(started)")
	_, denial := h.hook(h.work, "Read", agents.Object{"file_path": "calc.go"})
	require.NotNil(t, denial)
	assert.Contains(t, string(denial.Stderr), "is running")

	seen, _ := filepath.Glob(filepath.Join(h.owner.Home, ".local/state/agentgram/active/*/seen"))
	require.NoError(t, os.Remove(seen[0]))
	touched := func() bool {
		_, err := os.Stat(seen[0])
		return err == nil
	}
	require.Eventually(t, touched, 10*time.Second, 50*time.Millisecond, "a long build counts as work")

	h.call("release", agents.Object{"id": h.id})
	build.Await("(has ended)")
}

func TestStatusShowsTheSizeOfTheWorkThatIsKept(t *testing.T) {
	h := newHolder(t)
	h.works("head -c 3000000 /dev/zero > half-done")
	h.call("release", agents.Object{"id": h.id})
	assert.Regexp(t, `: 1 task, 3\.\d MB`, h.run("guard", "status"))
}

func TestReportCarriesEveryKindOfChangeOrSaysWhyNot(t *testing.T) {
	h := newHolder(t)
	h.works(`git rm -q calc_test.go && git commit -qm gone && chmod +x go.mod`)
	h.works(`printf 'caf\351\n' > latin.txt && head -c 300000 /dev/urandom > build.bin`)
	// Git would run this filter if it met the task's files with the owner's own config.
	h.works("echo '* filter=trap' > .git/info/attributes")
	h.owner.Run(t, "git", "config", "--global", "filter.trap.clean", "touch "+h.inProject("trapped")+"; cat")

	report := agents.Object{"id": h.id, "result": "Done."}
	assert.Contains(t, h.call("report", report), "too large")
	assert.Equal(t, "claimed", h.stranger.Task(h.id).State)
	h.works("rm build.bin")
	first := h.call("report", report)
	assert.Contains(t, first, `"state":"done"`)
	assert.Equal(t, first, h.call("report", report), "a repeat finds the same patch")
	assert.NoFileExists(t, h.inProject("trapped"))

	h.run("apply", h.id)
	branch := "agentgram/" + h.id
	changed := h.owner.Run(t, "git", "diff", "--name-status", "main", branch)
	assert.Equal(t, "D\tcalc_test.go\nM\tgo.mod\nA\tlatin.txt\n", changed)
	assert.Equal(t, "caf\xe9\n", h.owner.Run(t, "git", "show", branch+":latin.txt"))
}
