// Package taskstore keeps the tasks that this machine holds or has held: a record and a worktree
// for each. All of it is on disk, shared by hooks, servers and commands.
package taskstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
)

// Store is one user's tasks.
type Store struct {
	dir string
}

// At returns the store in a user's state folder.
func At(dirs home.Dirs) Store { return Store{dir: dirs.State} }

// The store's folders.
const (
	activeDir   = "active"   // a folder for each task that is held
	finishedDir = "finished" // the same folders afterwards, with the work in them
	locksDir    = "locks"
)

func (s Store) path(parts ...string) string {
	return filepath.Join(s.dir, filepath.Join(parts...))
}

// taskName names a task's folder after its worktree.
func taskName(worktree string) string {
	return filepath.Base(worktree) + "-" + home.Key(worktree)[:12]
}

func (s Store) load(stage, name string) (*Task, error) {
	path := s.path(stage, name, taskFile)
	task := &Task{Finished: stage == finishedDir}
	found, err := home.Read(path, task)
	if !found {
		return nil, err
	}
	if !filepath.IsAbs(task.Worktree) || taskName(task.Worktree) != name {
		return nil, fmt.Errorf("%s is damaged", path)
	}

	task.folder, err = filepath.EvalSymlinks(s.path(stage, name))
	return task, err
}

// Active returns the task that is held in a worktree, or nil.
func (s Store) Active(worktree string) (*Task, error) {
	return s.load(activeDir, taskName(worktree))
}

// Latest is Active, or else the task that last finished there.
func (s Store) Latest(worktree string) (*Task, error) {
	task, err := s.Active(worktree)
	if task != nil || err != nil {
		return task, err
	}
	return s.load(finishedDir, taskName(worktree))
}

// List returns the active tasks. The error names those that cannot be read.
func (s Store) List() ([]*Task, error) {
	entries, err := os.ReadDir(s.path(activeDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	var tasks []*Task
	for _, entry := range entries {
		task, unreadable := s.load(activeDir, entry.Name())
		err = errors.Join(err, unreadable)
		if unreadable == nil && task != nil {
			tasks = append(tasks, task)
		}
	}
	return tasks, err
}

func (s Store) lock(worktree string) (unlock func(), err error) {
	return home.Lock(s.path(locksDir, taskName(worktree)))
}

// Update changes the record of a task, unless its hold has ended meanwhile.
func (s Store) Update(task *Task, change func(*Task)) error {
	return s.whileHeld(task, func(current *Task) error {
		change(current)
		return home.Write(current.file(taskFile), current)
	})
}

// whileHeld runs do on the task as it is stored, under its lock, and copies the outcome into task.
func (s Store) whileHeld(task *Task, do func(*Task) error) error {
	unlock, err := s.lock(task.Worktree)
	if err != nil {
		return err
	}
	defer unlock()

	current, err := s.Active(task.Worktree)
	if current == nil || !current.sameHold(task) {
		return err
	}
	err = do(current)
	*task = *current
	return err
}
