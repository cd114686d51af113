package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
)

var errEnded = errors.New("the hold on the task has ended, so the command was stopped")

// Exec runs a command in the sandbox of the active task in a worktree. It starts in p.Dir if that
// is inside the worktree, and at its top otherwise.
func (g Guard) Exec(ctx context.Context, dir string, p sandbox.Process) error {
	task, err := g.Tasks().Active(dir)
	if err != nil {
		return err
	}
	if task == nil {
		return fmt.Errorf("no task is active in %s: `agentgram guard status` lists the worktrees", dir)
	}
	done, err := task.StartCommand()
	if err != nil {
		return err
	}
	defer done()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watch(ctx, task, stop)
	if !sandbox.Within(task.Worktree, p.Dir) {
		p.Dir = task.Worktree
	}
	err = g.Confine(ctx, task, task.Home(), p)
	if errors.Is(context.Cause(ctx), errEnded) {
		return errEnded
	}
	return err
}

// watch keeps the lease alive through a long build, and ends the build with the hold.
func watch(ctx context.Context, task *taskstore.Task, stop context.CancelCauseFunc) {
	for !task.Ended() {
		task.Touch()
		select {
		case <-ctx.Done():
			return
		case <-time.After(taskstore.WatchEvery):
		}
	}
	stop(errEnded)
}

// Confine runs a command in a task's sandbox, with the given home folder.
func (g Guard) Confine(ctx context.Context, task *taskstore.Task, privateHome string, p sandbox.Process) error {
	config, err := g.config()
	if err != nil {
		return err
	}
	spec, err := g.reach(task, config)
	if err != nil {
		return err
	}
	spec.Home, spec.Outside = privateHome, task.Folder()
	// As a mount of its own, .git cannot be renamed and replaced.
	spec.Write = append(spec.Write, filepath.Join(task.Dir(), ".git"))
	spec.Read = append(spec.Read, worktree.Frozen(task.Dir())...)
	return spec.Run(ctx, g.Self, p)
}

// TrySandbox runs an empty command in the sandbox, and says why if that fails.
func (g Guard) TrySandbox(ctx context.Context) error {
	outside, err := os.MkdirTemp("", "agentgram-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(outside)
	inside, err := sandbox.RealPath(filepath.Join(outside, "home"))
	if err != nil {
		return err
	}
	if err := os.Mkdir(inside, 0o700); err != nil {
		return err
	}
	var complaint strings.Builder
	err = sandbox.Spec{Home: inside, Outside: outside}.Run(ctx, g.Self, sandbox.Process{Args: []string{"true"}, Dir: inside, Stderr: &complaint})
	if err != nil && complaint.Len() > 0 {
		return fmt.Errorf("the sandbox does not start: %s", strings.TrimSpace(complaint.String()))
	}
	return err
}
