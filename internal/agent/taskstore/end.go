package taskstore

import (
	"errors"
	"os"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
)

// FinishedDir holds the work of every task that has ended.
func (s Store) FinishedDir() string { return s.path(finishedDir) }

// End moves a task's worktree out of the project, and its commands stop. The conversation stays guarded.
func (s Store) End(task *Task) error { return s.whileHeld(task, s.finish) }

// EndAll ends every task of a wire, as leaving it does there.
func (s Store) EndAll(wire string) error {
	tasks, err := s.List()
	for _, task := range tasks {
		if task.Wire == wire {
			err = errors.Join(err, s.End(task))
		}
	}
	return err
}

// finish renames the task's folder first, which is what tells its commands and the hook that it has ended.
func (s Store) finish(task *Task) error {
	folder := s.path(finishedDir, taskName(task.Worktree))
	if !holdsFiles(folder) {
		_ = home.RemoveAll(folder) // or else it is set aside
	}
	if err := errors.Join(s.setAside(folder, task), os.MkdirAll(s.FinishedDir(), 0o700)); err != nil {
		return err
	}
	if err := os.Rename(task.folder, folder); err != nil {
		return err
	}
	task.Finished = true
	task.folder = folder

	release, _ := task.ExcludeCommands(5 * WatchEvery) // a command that hangs on is still confined
	release()
	_ = home.RemoveAll(task.Home()) // only caches; what resists deletion can stay
	_ = home.RemoveAll(task.Packages())

	if !exists(task.Worktree) {
		return nil
	}
	if err := move(task.Worktree, task.Dir()); err != nil {
		return err
	}
	return worktree.Disarm(task.Dir())
}

// setAside clears a path of what a crash or an older hold left, deleting nothing.
func (s Store) setAside(path string, task *Task) error {
	if !exists(path) {
		return nil
	}
	if err := os.MkdirAll(s.FinishedDir(), 0o700); err != nil {
		return err
	}
	return move(path, s.path(finishedDir, taskName(task.Worktree)+time.Now().Format("-20060102-150405.000000")))
}
