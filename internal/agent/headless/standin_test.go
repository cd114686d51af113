package headless_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		os.Exit(guard.RunHook(guard.Claude, os.Stdin, os.Stdout, os.Stderr))
	}
	m.Run()
}

// standIn speaks like Claude Code. The real clients, and commands in the real sandbox, are tested under e2e.
const standIn = `#!/bin/sh
case "$*" in
"auth status") echo '{"loggedIn": true, "apiProvider": "firstParty"}'; exit;;
*--no-session-persistence*) : > hook-ran; exit;;
*--resume=chat*) resumed=yes;;
esac
cat >> "$HOME/prompts"

hook() { echo '{"session_id": "chat", "hook_event_name": "SessionStart"}' | "$SELF" hook > /dev/null; }
init() { echo '{"type": "system", "subtype": "init", "session_id": "chat"}'; }
say() { echo '{"type": "assistant", "message": {"content": [{"type": "text", "text": "'"$1"'"}]}}'; }
start() { hook; init; say Working.; }
succeed() { printf '{"type": "result", "subtype": "success", "result": "%s", "total_cost_usd": %s}\n' "$1" "${2:-0}"; }
fail() { printf '{"type": "result", "subtype": "success", "is_error": true, "result": "%s"}\n' "$1"; }
`

type fixture struct {
	t       *testing.T
	home    string
	options headless.Options
	task    *taskstore.Task
}

// newFixture holds a task, on a machine whose client runs script.
func newFixture(t *testing.T, script string) *fixture {
	self, err := os.Executable()
	require.NoError(t, err)
	f := &fixture{t: t, home: t.TempDir()}
	f.options = headless.Options{Dirs: home.At(t.TempDir()), Self: self, Client: "claude", Linger: time.Millisecond}

	t.Setenv("HOME", f.home)
	t.Setenv("SELF", self)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv("PATH", f.home+":"+os.Getenv("PATH"))
	f.install("claude", standIn+script+"\n")
	f.install("bwrap", "#!/bin/sh\n")

	claim := taskstore.Claim{Hold: taskstore.Hold{Wire: "http://wire", ID: "1"}, Project: t.TempDir()}
	claim.Holder.Handle = "ana"
	f.task, err = taskstore.At(f.options.Dirs).Begin(t.Context(), claim)
	require.NoError(t, err)
	return f
}

func (f *fixture) install(name, script string) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.home, name), []byte(script), 0o755))
}

func (f *fixture) agent() *headless.Agent {
	agent, err := headless.New(f.options)
	require.NoError(f.t, err)
	return agent
}

func (f *fixture) run(resume string) (headless.Result, error) {
	return f.agent().Run(f.t.Context(), headless.Turn{Task: f.task, Prompt: "The task.", Resume: resume})
}

// prompts has a line for each time that the client was started on the task.
func (f *fixture) prompts() []string {
	text, err := os.ReadFile(filepath.Join(f.home, "prompts"))
	require.NoError(f.t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func requireFault(t *testing.T, kind headless.Kind, err error) (detail string) {
	t.Helper()
	var fault *headless.Fault
	require.ErrorAs(t, err, &fault)
	require.Equal(t, kind, fault.Kind, fault.Detail)
	return fault.Detail
}

func requireFailure(t *testing.T, err error) string {
	t.Helper()
	var failure *headless.Failure
	require.ErrorAs(t, err, &failure)
	return failure.Reason
}
