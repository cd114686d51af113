// Package confine says what a task may touch, and runs its commands in a sandbox that allows only that.
package confine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
)

var errEnded = errors.New("the hold on the task has ended, so the command was stopped")

// Runner runs commands for one user's tasks.
type Runner struct {
	Dirs home.Dirs
	Self string // the path of the agentgram program
}

// Exec runs an agent's command for the active task in a worktree. It starts in p.Dir if that is inside the
// worktree, and at its top otherwise.
func (r Runner) Exec(ctx context.Context, dir string, p sandbox.Process) error {
	task, err := taskstore.At(r.Dirs).Active(dir)
	if err != nil {
		return err
	}
	if task == nil {
		return fmt.Errorf("no task is active in %s: `agentgram guard status` lists the worktrees", dir)
	}
	if !sandbox.Within(task.Worktree, p.Dir) {
		p.Dir = task.Worktree
	}

	// Once the command counts as running, no further file tool is let through.
	done, err := task.StartCommand()
	if err != nil {
		return err
	}
	defer done()
	if err := FileCallsOf(task).wait(ctx); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watch(ctx, task, stop)

	err = r.Run(ctx, placeOf(task), p)
	if errors.Is(context.Cause(ctx), errEnded) {
		return errEnded
	}
	return err
}

// Run runs a command in a place, with the packages that its worktree may have.
func (r Runner) Run(ctx context.Context, place Place, p sandbox.Process) error {
	spec, err := r.spec(place)
	if err != nil {
		return err
	}

	if err := place.FillCaches(ctx); err != nil {
		return err
	}
	spec.Read = slices.Concat(spec.Read, place.caches().Paths(), r.ShareBuilds(place))
	spec.Env = append(place.caches().Env(spec.Network), packages.GoCacheEnv(spec.SameHome())...)
	return spec.Run(ctx, r.Self, p)
}

// Check tries the sandbox. If it does not work, the error says how to fix that.
func (r Runner) Check(ctx context.Context) error { return sandbox.Check(ctx, r.Self) }

// Confine runs a command of Agentgram's own on a task's files, active or finished, with the given home folder.
func (r Runner) Confine(ctx context.Context, task *taskstore.Task, privateHome string, p sandbox.Process) error {
	place := placeOf(task)
	place.Home = privateHome
	place.Network = false

	spec, err := r.spec(place)
	if err != nil {
		return err
	}
	return spec.Run(ctx, r.Self, p)
}

func (r Runner) spec(place Place) (sandbox.Spec, error) {
	config, err := ReadConfig(r.Dirs)
	if err != nil {
		return sandbox.Spec{}, err
	}
	spec, err := config.spec(r.Dirs, place)
	if err != nil {
		return sandbox.Spec{}, err
	}

	spec.Home = place.Home
	spec.Outside = place.Folder
	spec.Network = spec.Network || place.Network
	// As a mount of its own, .git cannot be renamed and replaced.
	spec.Write = append(spec.Write, filepath.Join(place.Worktree, ".git"))
	spec.Read = slices.Concat(spec.Read, worktree.Frozen(place.Worktree))
	return spec, nil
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
