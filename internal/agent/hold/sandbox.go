package hold

import (
	"context"
	"os/exec"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// Sandbox is where commands run once a task has touched its worktree.
type Sandbox interface {
	taskstore.Sandbox
	buildcache.Filler

	// Check says why no command could run now, and how to fix it.
	Check(ctx context.Context) error
}

// Unconfined is the Sandbox of an agent that runs without the guard, and so has the whole machine already.
type Unconfined struct{}

// Check never fails.
func (Unconfined) Check(context.Context) error { return nil }

// FillBuildCache does nothing, since such an agent builds with its owner's caches.
func (Unconfined) FillBuildCache(context.Context, buildcache.Source) error { return nil }

// Confine runs the command as it is, apart from its home folder.
func (Unconfined) Confine(ctx context.Context, _ *taskstore.Task, home string, process sandbox.Process) error {
	command := exec.CommandContext(ctx, process.Args[0], process.Args[1:]...)
	command.Dir = process.Dir
	command.Env = append(git.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home)
	command.Stdin = process.Stdin
	command.Stdout = process.Stdout
	command.Stderr = process.Stderr
	return command.Run()
}
