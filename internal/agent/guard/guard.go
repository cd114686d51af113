// Package guard keeps a stranger's task inside its worktree. It records which conversations have
// seen a task, decides each of their tool calls, and runs their commands in the sandbox.
//
// To guard a client that is started for one task: Begin the task, start the client in its Worktree
// with Task.Env added, check Conversation to see that the client ran the hook, and End the task.
package guard

import (
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// Guard is one user's guard. All of its state is on disk, shared by hooks, servers and commands.
type Guard struct {
	Dirs home.Dirs
	Self string // the path of the agentgram program
}

// New returns the current user's guard.
func New() (Guard, error) {
	dirs, err := home.Find()
	if err != nil {
		return Guard{}, err
	}
	self, err := Program()
	return Guard{Dirs: dirs, Self: self}, err
}

// Tasks is the store of the tasks that this guard confines.
func (g Guard) Tasks() taskstore.Store { return taskstore.At(g.Dirs) }

// Program is the real path of the running program.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

// The folders of the state directory.
const (
	conversationsDir = "conversations"
	ticketsDir       = "tickets"
	locksDir         = "locks"
)

func (g Guard) path(parts ...string) string {
	return filepath.Join(g.Dirs.State, filepath.Join(parts...))
}
