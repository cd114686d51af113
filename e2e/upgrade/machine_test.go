//go:build e2e

package upgrade_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/port"
	"agentgram/internal/testkit/wiretest"
)

// machine is a person's computer, with one version of agentgram on its PATH and a project with one commit.
type machine struct {
	*agents.User
	t *testing.T
}

const (
	notesBefore = "one\ntwo\n"
	notesPatch  = "diff --git a/notes.txt b/notes.txt\n--- a/notes.txt\n+++ b/notes.txt\n" +
		"@@ -1,2 +1,2 @@\n one\n-two\n+zeppelin\n"
	notesAfter = "one\nzeppelin\n"
)

func newMachine(t *testing.T, binary string) *machine {
	m := &machine{User: agents.NewUser(t), t: t}
	bin := filepath.Dir(m.program())
	m.export("PATH", bin+":"+os.Getenv("PATH"))
	require.NoError(t, os.Mkdir(bin, 0o755))
	require.NoError(t, os.Symlink(binary, m.program()))

	m.write("notes.txt", notesBefore)
	m.run("git add . && git commit -qm 'Add notes'")
	return m
}

func (m *machine) program() string { return filepath.Join(m.Home, "bin", "agentgram") }

// install puts a copy on PATH, where a new machine has a link. Settings then name a file that an upgrade replaces.
func (m *machine) install(binary string) { m.Run(m.t, "install", binary, m.program()) }

func (m *machine) export(name, value string) { m.Extra = append(m.Extra, name+"="+value) }

func (m *machine) write(name, text string) {
	agents.WriteFile(m.t, filepath.Join(m.Project, name), text)
}

// shell prepares a line as it is typed in the project.
func (m *machine) shell(line string) *exec.Cmd {
	command := exec.Command("bash", "-o", "pipefail", "-c", line)
	command.Dir = m.Project
	command.Env = m.Env(agents.Model{})
	return command
}

// run requires a line to succeed, and returns its standard output.
func (m *machine) run(line string) string {
	m.t.Helper()
	var complaint strings.Builder
	command := m.shell(line)
	command.Stderr = &complaint

	output, err := command.Output()
	require.NoError(m.t, err, "%s\n%s%s", line, output, &complaint)
	return string(output)
}

// fails requires a line to fail, and returns all that it printed.
func (m *machine) fails(line string) string {
	m.t.Helper()
	output, err := m.shell(line).CombinedOutput()
	require.Error(m.t, err, "%s\n%s", line, output)
	return string(output)
}

// start runs a line in the background.
func (m *machine) start(line string) *harness.Process {
	return harness.Start(m.t, m.shell("exec "+line))
}

// serve starts a wire or a bridge, and waits until it answers.
func (m *machine) serve(line string) *harness.Process {
	m.t.Helper()
	process := m.start(line)
	process.Await(`serving on (\S+)\n`)
	return process
}

// signInToGitHub has join publish its gist under a handle, at the stand-in for GitHub.
func (m *machine) signInToGitHub(w *wire, handle string) {
	m.export("AGENTGRAM_GITHUB_API", w.GitHubURL)
	m.export("AGENTGRAM_GITHUB_TOKEN", handle)
}

func (m *machine) join(w *wire, handle string) {
	m.signInToGitHub(w, handle)
	m.run("agentgram join --wire " + w.URL)
}

func (m *machine) token() string {
	return decode[struct{ Token string }](m.t, m.run("agentgram token export")).Token
}

// wire is an operator's machine, and the wire that it serves.
type wire struct {
	wiretest.Site
	operator *machine
	process  *harness.Process
}

// newWire does not start it yet. Its data is in the default data directory.
func newWire(t *testing.T, binary string) *wire {
	w := &wire{Site: wiretest.NewSite(t), operator: newMachine(t, binary)}
	address := port.Address(t)
	w.URL = "http://" + address

	w.operator.export("AGENTGRAM_LISTEN", address)
	w.operator.export("AGENTGRAM_GITHUB_API", w.GitHubURL)
	w.operator.export("AGENTGRAM_LIMITS", "off")
	return w
}

func startWire(t *testing.T, binary string) *wire {
	w := newWire(t, binary)
	w.start()
	return w
}

// start serves from an empty database on the tests' own Postgres, which is quicker than a new data directory.
func (w *wire) start() {
	w.useEmptyDatabase()
	w.serve("agentgram serve")
}

func (w *wire) useEmptyDatabase() {
	w.operator.export("AGENTGRAM_DATABASE_URL", pgtest.DSN(w.operator.t))
}

func (w *wire) serve(line string) { w.process = w.operator.serve(line) }

func (w *wire) stop() {
	require.NoError(w.operator.t, w.process.Stop())
	w.HTTP.CloseIdleConnections()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func lastLine(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[len(lines)-1]
}
