//go:build e2e

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentgram/internal/bridge/bridgetest"
)

// AwaitProcessesAtEnd keeps the user's folders until no process is left in them: a client still writes there
// while it exits. Call it before anything is started.
func (u *User) AwaitProcessesAtEnd(t testing.TB) {
	t.Cleanup(func() { bridgetest.Eventually(t, "the user's processes to end", u.quiet) })
}

func (u *User) quiet() bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return !slices.ContainsFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link)
		return strings.HasPrefix(dir, filepath.Dir(u.Project)+"/")
	})
}

// AwaitTranscript waits until Claude Code has saved some text, which it does just after saying it.
func (u *User) AwaitTranscript(t testing.TB, text string) {
	bridgetest.Eventually(t, "the transcript to hold "+text, func() bool {
		return exec.Command("grep", "-rqF", text, filepath.Join(u.Home, ".claude", "projects")).Run() == nil
	})
}
