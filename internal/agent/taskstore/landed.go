package taskstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
)

// RemoveSteps deletes all that is kept of some steps of a plan, since the series has their work. It passes over a
// step that a live process has not yet put away.
func (s Store) RemoveSteps(wire, plan string, ids []string) error {
	tasks, err := s.steps(wire)
	for _, task := range tasks {
		if task.Plan == plan && slices.Contains(ids, task.ID) {
			err = errors.Join(err, s.remove(task))
		}
	}
	return err
}

func (s Store) remove(task *Task) error {
	unlock, err := s.lock(task.Worktree)
	if err != nil {
		return err
	}
	defer unlock()

	if !task.Finished {
		isOwned, err := task.IsOwned()
		if isOwned || task.Ended() || err != nil {
			return err
		}
		if err := home.RemoveAll(task.Worktree); err != nil {
			return err
		}
	}

	if err := s.removeLeftovers(task); err != nil {
		return err
	}

	// The record goes last, so that what a crash leaves is found again.
	if err := home.RemoveAll(task.file(workDir)); err != nil {
		return err
	}
	return home.RemoveAll(task.folder)
}

// removeLeftovers removes the worktrees that crashes have left half made, and a later claim has set aside.
func (s Store) removeLeftovers(task *Task) error {
	entries, _ := os.ReadDir(s.FinishedDir()) // it need not exist

	var failures error
	for _, entry := range entries {
		folder := s.path(finishedDir, entry.Name())
		info, err := entry.Info()
		isOfTask := err == nil && strings.HasPrefix(entry.Name(), taskName(task.Worktree)+"-") &&
			info.ModTime().After(task.Posted)
		if isOfTask && !exists(filepath.Join(folder, taskFile)) {
			failures = errors.Join(failures, home.RemoveAll(folder))
		}
	}
	return failures
}

// steps returns every readable record of a wire's steps: active, finished or set aside.
func (s Store) steps(wire string) ([]*Task, error) {
	var tasks []*Task
	for _, stage := range []string{activeDir, finishedDir} {
		entries, err := os.ReadDir(s.path(stage))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}

		for _, entry := range entries {
			task := &Task{Finished: stage == finishedDir, folder: s.path(stage, entry.Name())}
			found, _ := home.Read(task.file(taskFile), task)
			if found && task.Wire == wire && task.Plan != "" && worktree.IsInside(task.Worktree) {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks, nil
}
