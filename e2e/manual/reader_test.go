//go:build e2e

package manual_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

const (
	uid    = "4242"
	home   = "/home/ana"
	shared = "/home/shared" // what the reader is lent, read-only

	// commandTimeout leaves room to compile everything, should the build cache be cold.
	commandTimeout = 15 * time.Minute
)

// shell runs each command that arrives on descriptor 3, and survives Ctrl-C as an interactive shell does.
// A command of several lines stops at the first that fails.
const shell = `
trap : INT
run() { trap 'return' ERR; eval "$1"; }
while IFS= read -r -d '' command <&3; do
	run "$command" 3<&-
	status=$?
	trap - ERR
	echo "[exit $status]"
done`

var exitLine = regexp.MustCompile(`\[exit (\d+)\]\r\n$`)

// reader is an ordinary user at a terminal, with an empty home and no sight of the checkout. Her machine has git, Go,
// Postgres, bubblewrap and Claude Code.
type reader struct {
	t        *testing.T
	shell    *exec.Cmd
	commands io.Writer
	terminal *os.File
}

// newReader logs her in. The folder downloads appears to her as shared/downloads.
func newReader(t *testing.T, downloads string, env ...string) *reader {
	model := agents.NewCrew(t, agents.Claude, play)
	path := []string{home + "/.local/bin", shared + "/bin", goEnv(t, "GOROOT") + "/bin", "/usr/bin", "/bin"}
	user := agents.User{Home: home, Extra: append(env,
		"PATH="+strings.Join(path, ":"), "TERM=xterm", "PAGER=cat", "GOMODCACHE="+shared+"/modules", "GOPROXY=off")}

	// Every process of hers ends with the first, since they have a process namespace to themselves.
	command := exec.Command("unshare", slices.Concat(
		[]string{"--pid", "--ipc", "--mount-proc", "--kill-child", "bwrap"},
		mounts(t, downloads),
		[]string{"setpriv", "--reuid", uid, "--regid", uid, "--clear-groups", "--inh-caps=-all"},
		[]string{"setsid", "--ctty", "bash", "-c", shell},
	)...)
	command.Env = user.Env(model)

	r := &reader{t: t, shell: command}
	r.start()
	r.do(`test "$(id -un)" = ana; grep -q '^CapEff:\s0*$' /proc/self/status`)
	r.do("git config --global user.name Ana; git config --global user.email ana@example.org")
	return r
}

func mounts(t *testing.T, downloads string) []string {
	homeDir := t.TempDir()
	run(t, homeDir, "chown", uid+":"+uid, ".")

	// Postgres refuses a user who has no name.
	accounts := filepath.Join(t.TempDir(), "passwd")
	agents.WriteFile(t, accounts, fmt.Sprintf("ana:x:%s:%[1]s::%s:/bin/bash\n", uid, home))

	root, err := filepath.Abs(checkout)
	require.NoError(t, err)

	return []string{
		"--dev-bind", "/", "/",
		"--tmpfs", root,
		"--perms", "1777", "--tmpfs", "/tmp",
		"--tmpfs", "/home",
		"--bind", homeDir, home,
		"--ro-bind", accounts, "/etc/passwd",
		"--dir", shared + "/bin",
		"--ro-bind", agents.Program(t, "claude"), shared + "/bin/claude",
		"--ro-bind", goEnv(t, "GOMODCACHE"), shared + "/modules",
		"--ro-bind", goEnv(t, "GOCACHE"), shared + "/go-build",
		"--ro-bind", downloads, shared + "/downloads",
		"--chdir", home,
	}
}

func (r *reader) start() {
	terminal, device, err := pty.Open()
	require.NoError(r.t, err)
	defer device.Close()
	require.NoError(r.t, pty.Setsize(terminal, &pty.Winsize{Rows: 50, Cols: 120}))

	input, commands, err := os.Pipe()
	require.NoError(r.t, err)
	defer input.Close()

	r.terminal = terminal
	r.commands = commands
	r.shell.Stdin = device
	r.shell.Stdout = device
	r.shell.Stderr = device
	r.shell.ExtraFiles = []*os.File{input}
	require.NoError(r.t, r.shell.Start())

	r.t.Cleanup(func() {
		_ = commands.Close()
		_ = terminal.Close() // hangs up on a command that is still running
		_ = r.shell.Wait()
	})
}

func (r *reader) enter(command string) {
	r.t.Logf("$ %s", command)
	_, err := io.WriteString(r.commands, command+"\x00")
	require.NoError(r.t, err)
}

// readUntil returns what the terminal shows until that is enough, or the command has ended.
func (r *reader) readUntil(enough func(printed string) bool) string {
	timer := time.AfterFunc(commandTimeout, func() { _ = r.shell.Process.Kill() })
	defer timer.Stop()

	var printed string
	buffer := make([]byte, 64<<10)
	for !exitLine.MatchString(printed) && !enough(printed) {
		n, err := r.terminal.Read(buffer)
		require.NoError(r.t, err, printed)
		printed += string(buffer[:n])
	}
	r.t.Log(printed)
	return printed
}

// finish waits for the command to end with that status, and returns what it printed.
func (r *reader) finish(status string) string {
	printed := r.readUntil(func(string) bool { return false })
	require.Equal(r.t, status, exitLine.FindStringSubmatch(printed)[1], "the exit status")
	return printed
}

// do runs a command that must succeed.
func (r *reader) do(command string) string {
	r.enter(command)
	return r.finish("0")
}

// follow runs the commands of a block, and compares what they print with what it shows.
func (r *reader) follow(b block) {
	for _, example := range b.examples() {
		status := "0"
		if strings.Contains(strings.Join(example.shown, ""), "To go on:") { // a plan that is not finished
			status = "1"
		}

		r.enter(example.command)
		require.Empty(r.t, example.missing(r.finish(status)), "the manual shows lines that were not printed")
	}
}

// serve starts a command that runs until Ctrl-C, and waits until it has printed what the block shows.
func (r *reader) serve(b block) (interrupt func()) {
	examples := b.examples()
	require.Len(r.t, examples, 1)
	example := examples[0]

	r.enter(example.command)
	printed := r.readUntil(func(printed string) bool { return len(example.missing(printed)) == 0 })
	require.NotRegexp(r.t, exitLine, printed)

	return func() {
		_, err := r.terminal.WriteString("\x03")
		require.NoError(r.t, err)
		r.finish("0")
	}
}
