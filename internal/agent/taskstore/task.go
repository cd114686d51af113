package taskstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agentgram/internal/agent/home"
)

// Hold is a task as the wire gave it out.
type Hold struct {
	Wire       string    `json:"wire"`
	ID         string    `json:"id"`
	Posted     time.Time `json:"posted"` // tells apart the same id on a wire that was started afresh
	Attempt    int       `json:"attempt"`
	Key        string    `json:"key"` // of the claim; with it the same claim succeeds again
	LeaseUntil time.Time `json:"lease_until"`
}

// Task is a hold with a worktree.
type Task struct {
	home.Format
	Hold
	Project    string    `json:"project"`
	Worktree   string    `json:"worktree"`
	Source     string    `json:"source,omitempty"`     // the offer that it is a clone of
	Commit     string    `json:"commit"`               // where the work started
	Note       string    `json:"note,omitempty"`       // what its agent should know about the worktree
	Unprepared string    `json:"unprepared,omitempty"` // for the owner alone: output can hold secrets
	Session    string    `json:"session,omitempty"`
	Process    int       `json:"process"` // that last acted for it on the wire
	Renewed    time.Time `json:"renewed"`

	Finished bool `json:"-"`
	folder   string
}

// The contents of a task's folder.
const (
	taskFile     = "task.json"
	seenFile     = "seen"      // touched while its agent works
	fileToolFile = "file-tool" // touched when a file tool is let through
	runningFile  = "running"   // locked by each command
	homeDir      = "home"
	workDir      = "work" // once it is finished
)

// WorktreeVariable makes the hook guard every conversation of a client from its start.
const WorktreeVariable = "AGENTGRAM_GUARD_WORKTREE"

// Env is the variable that has a client's hook guard all its conversations with this task.
func (t *Task) Env() string { return WorktreeVariable + "=" + t.Worktree }

// Dir is where the work is now.
func (t *Task) Dir() string {
	if t.Finished {
		return t.file(workDir)
	}
	return t.Worktree
}

func (t *Task) file(name string) string { return filepath.Join(t.folder, name) }

// Touch notes that the task's agent is at work.
func (t *Task) Touch() { _ = t.stamp(seenFile) } // at worst its lease lapses

// Seen is when its agent was last at work.
func (t *Task) Seen() time.Time { return t.stamped(seenFile) }

func (t *Task) stamp(name string) error { return os.WriteFile(t.file(name), nil, 0o600) }

func (t *Task) stamped(name string) time.Time {
	info, err := os.Stat(t.file(name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func taskName(worktree string) string { return filepath.Base(worktree) + "-" + home.Key(worktree)[:12] }

func (s Store) loadTask(stage, name string) (*Task, error) {
	task := &Task{Finished: stage == finishedDir}
	found, err := home.Read(s.path(stage, name, taskFile), task)
	if !found {
		return nil, err
	}
	if !filepath.IsAbs(task.Worktree) || taskName(task.Worktree) != name {
		return nil, fmt.Errorf("%s is damaged", s.path(stage, name, taskFile))
	}
	task.folder, err = filepath.EvalSymlinks(s.path(stage, name))
	return task, err
}

// Active returns the task that is held in a worktree, or nil.
func (s Store) Active(worktree string) (*Task, error) {
	return s.loadTask(activeDir, taskName(worktree))
}

// Latest is Active, or else the task that last finished there.
func (s Store) Latest(worktree string) (*Task, error) {
	if task, err := s.Active(worktree); task != nil || err != nil {
		return task, err
	}
	return s.loadTask(finishedDir, taskName(worktree))
}

// List returns the active tasks. The error names those that cannot be read.
func (s Store) List() (all []*Task, err error) {
	entries, err := os.ReadDir(s.path(activeDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		task, unreadable := s.loadTask(activeDir, entry.Name())
		if err = errors.Join(err, unreadable); unreadable == nil && task != nil {
			all = append(all, task)
		}
	}
	return all, err
}

// FinishedDir holds the work of every task that has ended.
func (s Store) FinishedDir() string { return s.path(finishedDir) }

func (s Store) lockTask(worktree string) (unlock func(), err error) {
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
	unlock, err := s.lockTask(task.Worktree)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := s.Active(task.Worktree)
	if current == nil || current.Key != task.Key || current.Attempt != task.Attempt {
		return err
	}
	err = do(current)
	*task = *current
	return err
}
