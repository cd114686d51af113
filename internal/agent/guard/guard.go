// Package guard keeps strangers' words from acting on the owner's machine. It records which conversations have seen
// a task or run a tick, and its hook decides each of their tool calls. All of its state is on disk, shared by hooks,
// servers and commands.
//
// To guard a client that is started for one task, start it in the task's worktree with Task.Env added, and check
// Conversations.Get to see that it ran the hook.
package guard

import (
	"os"
	"path/filepath"
)

// Program is the real path of the running program.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}
