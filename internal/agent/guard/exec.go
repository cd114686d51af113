package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

const (
	watchEvery = 500 * time.Millisecond
	// fileToolTime is how long a client is given to act on a path that the hook has judged.
	fileToolTime = 500 * time.Millisecond
)

var errEnded = errors.New("the hold on the task has ended, so the command was stopped")

// Exec runs a command in the sandbox of the active task in a worktree. It starts in p.Dir if that
// is inside the worktree, and at its top otherwise.
func (g Guard) Exec(ctx context.Context, dir string, p sandbox.Process) error {
	task, err := g.Active(dir)
	if err != nil {
		return err
	}
	if task == nil {
		return fmt.Errorf("no task is active in %s: `agentgram guard status` lists the worktrees", dir)
	}
	running := flock.New(task.file(runningFile))
	if err := running.RLock(); err != nil {
		return err
	}
	defer running.Close()
	time.Sleep(min(fileToolTime, time.Until(task.stamped(fileToolFile).Add(fileToolTime))))

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go task.watch(ctx, stop)
	if !sandbox.Within(task.Worktree, p.Dir) {
		p.Dir = task.Worktree
	}
	err = g.confine(ctx, task, task.file(homeDir), p)
	if errors.Is(context.Cause(ctx), errEnded) {
		return errEnded
	}
	return err
}

// watch keeps the lease alive through a long build, and ends the build with the hold.
func (t *Task) watch(ctx context.Context, stop context.CancelCauseFunc) {
	for exists(t.file(taskFile)) {
		t.Touch()
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
		}
	}
	stop(errEnded)
}

// exclude waits for the task's commands to end, and keeps new ones out until release is called.
func (t *Task) exclude(patience time.Duration) (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	running := flock.New(t.file(runningFile))
	_, err = running.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = running.Close() }, err
}

func (g Guard) confine(ctx context.Context, task *Task, privateHome string, p sandbox.Process) error {
	config, err := g.config()
	if err != nil {
		return err
	}
	spec, err := g.reach(task, config)
	if err != nil {
		return err
	}
	spec.Home, spec.Outside = privateHome, task.folder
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
	inside, err := RealPath(filepath.Join(outside, homeDir))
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
