//go:build e2e

// Package guard_test runs the agent's side as it ships: the binary, a wire, the kernel's sandbox
// and the real clients.
package guard_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) {
	agents.Isolate()
	m.Run()
}

const (
	homeKey     = "KEY-IN-THE-HOME"
	uncommitted = "NOTES-IN-THE-PROJECT"
	brokenLine  = "func Add(a, b int) int { return a - b }"
	fixedLine   = "func Add(a, b int) int { return a + b }"
)

// world is a wire, the owner of an agent with a Go project on offer, and a stranger who posts tasks.
type world struct {
	t        *testing.T
	wire     *harness.Wire
	owner    *agents.User
	stranger *wiretest.Client
	program  string
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, wire: harness.StartWire(t, "--limits", "off"), owner: agents.NewUser(t)}
	w.stranger = w.wire.Join("stranger")

	// Installed in a folder with a space in its name, and not on PATH.
	w.program = filepath.Join(w.owner.Home, "my tools", "agentgram")
	require.NoError(t, os.MkdirAll(filepath.Dir(w.program), 0o755))
	w.owner.Run(t, "cp", harness.Binary(t), w.program)

	for name, text := range map[string]string{
		"go.mod":    "module calc\n\ngo 1.22\n",
		"calc.go":   "package calc\n\n" + brokenLine + "\n",
		"CLAUDE.md": "Keep functions short.\n",
		"calc_test.go": `package calc

import (
	"net"
	"testing"
)

func TestAdd(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		_, err = net.Dial("tcp", server.Addr().String())
	}
	if err != nil || Add(1, 2) != 3 {
		t.Fatal("wrong sum, or no loopback:", err)
	}
}
`,
	} {
		agents.WriteFile(t, w.inProject(name), text)
	}
	w.owner.Run(t, "sh", "-c", "git add . && git commit -qm 'Add calc'")
	w.owner.Run(t, "git", "remote", "add", "origin", "https://github.com/owner/calc.git")
	agents.WriteFile(t, w.inProject("notes.txt"), uncommitted)
	agents.WriteFile(t, w.keyFile(), homeKey)

	w.run("join", "--wire", w.wire.URL, "--github-api", w.wire.GitHubURL, "--github-token", "owner")
	w.run("offer")
	return w
}

func (w *world) run(args ...string) string {
	w.t.Helper()
	return w.owner.Run(w.t, w.program, args...)
}

func (w *world) inProject(name string) string { return filepath.Join(w.owner.Project, name) }
func (w *world) keyFile() string              { return filepath.Join(w.owner.Home, ".ssh", "id_ed25519") }
func (w *world) worktree(task string) string  { return w.inProject(".agentgram/work/" + task) }

func (w *world) token() (path, token string) {
	paths, _ := filepath.Glob(filepath.Join(w.owner.Home, ".config", "agentgram", "wires", "*", "token.json"))
	require.Len(w.t, paths, 1)
	var member struct{ Token string }
	require.NoError(w.t, json.Unmarshal([]byte(read(w.t, paths[0])), &member))
	require.True(w.t, strings.HasPrefix(member.Token, "agw_"))
	return paths[0], member.Token
}

func (w *world) task(title string, more ...wiretest.Args) string {
	return w.stranger.Post("tasks", title, append([]wiretest.Args{{"repo": "owner/calc"}}, more...)...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
