//go:build e2e

// Package run_test takes plans to branches with the built binary, as their owner would.
package run_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
)

func TestMain(m *testing.M) {
	agents.Isolate()
	m.Run()
}

// obey is a --command agent. It runs the lines of its prompt that begin with "DO: ".
const obey = `sed -n 's/^DO: //p' | sh -e`

// owner is a user who has a repository and the binary, and has neither joined a wire nor run setup.
type owner struct {
	*agents.User
	t *testing.T
}

func newOwner(t *testing.T) *owner {
	o := &owner{User: agents.NewUser(t), t: t}
	o.Extra = append(o.Extra, "TERM=xterm")
	binary := harness.Binary(t)

	t.Cleanup(func() {
		stop := exec.Command(binary, "personal", "stop") // the test's context has ended by now
		stop.Env = o.Env(agents.Model{})
		output, err := stop.CombinedOutput()
		assert.NoError(t, err, "%s", output)
	})
	return o
}

// newProject is an owner whose repository has one commit.
func newProject(t *testing.T) *owner {
	o := newOwner(t)
	o.write("README", "A project.\n")
	o.commit()
	return o
}

func (o *owner) path(name string) string { return filepath.Join(o.Project, name) }

func (o *owner) wireFile(name string) string {
	return filepath.Join(o.Home, ".local", "state", "agentgram", "personal", name)
}

func (o *owner) write(name, text string) { agents.WriteFile(o.t, o.path(name), text) }

func (o *owner) git(args ...string) string {
	o.t.Helper()
	return strings.TrimSpace(o.Run(o.t, "git", args...))
}

func (o *owner) commit() {
	o.git("add", "-A")
	o.git("commit", "-qm", "Begin")
}

// titles are those of the commits that a branch adds, oldest first.
func (o *owner) titles(branch string) []string {
	return strings.Split(o.git("log", "--reverse", "--format=%s", "main.."+branch), "\n")
}

func (o *owner) agentgram(args ...string) *exec.Cmd {
	return o.Command(o.t, harness.Binary(o.t), args...)
}

func (o *owner) start(args ...string) *harness.Process {
	return harness.Start(o.t, o.agentgram(args...))
}

// exits runs agentgram to its end, and returns all that it printed.
func (o *owner) exits(code int, args ...string) string {
	o.t.Helper()
	output, err := o.agentgram(args...).CombinedOutput()
	o.t.Logf("agentgram %s\n%s", strings.Join(args, " "), output)
	require.Equal(o.t, code, exitCode(err))
	return string(output)
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// paste runs a command line that a summary has printed.
func (o *owner) paste(line string) string {
	o.t.Helper()
	return o.Run(o.t, "bash", "-c", `PATH="$0:$PATH"; `+line, filepath.Dir(harness.Binary(o.t)))
}

// find returns the pattern's last group.
func find(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "no %s in:\n%s", pattern, text)
	return match[len(match)-1]
}

// branchOf requires that the branch is the last line.
func branchOf(t *testing.T, output string) string {
	t.Helper()
	return find(t, `\nBranch: (\S+)\n$`, output)
}

// step is a section of a plan file, whose title is its name.
func step(name, after, body string) string {
	return fmt.Sprintf("\n## %s\nafter: %s\n\n%s\n", name, after, body)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
