package taskstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

// Claim is a won task and what is needed to give it a worktree.
type Claim struct {
	Hold
	Author     string
	Repo, Base string // the author's words
	Handle     string // who won it
	Project    string
	Offers     worktree.Offers
}

// ErrNested refuses a project that is itself a worktree: making another would run git among a stranger's files.
var ErrNested = errors.New("this client was started inside a task's worktree, and takes no other task there")

// Begin gives a won task its worktree: the one that it has, the one in which this project worked on
// it before, or a new one.
func (s Store) Begin(ctx context.Context, claim Claim) (*Task, error) {
	if _, err := strconv.ParseUint(claim.ID, 10, 64); err != nil {
		return nil, errors.New("the task's id is not a number")
	}
	project, err := filepath.EvalSymlinks(claim.Project)
	if err != nil {
		return nil, err
	}
	if worktree.IsInside(project) {
		return nil, ErrNested
	}
	task := &Task{Hold: claim.Hold, Project: project, Worktree: worktree.Path(project, claim.ID), Process: os.Getpid(), Renewed: time.Now()}
	unlock, err := s.lockTask(task.Worktree)
	if err != nil {
		return nil, err
	}
	defer unlock()

	earlier, err := s.Latest(task.Worktree)
	switch {
	case err != nil:
		return nil, err
	case earlier == nil || earlier.Finished:
	case earlier.Wire != task.Wire:
		return nil, fmt.Errorf("%s is in use for a task of %s", task.Worktree, earlier.Wire)
	case earlier.Key == task.Key && earlier.Attempt == task.Attempt:
		earlier.Process = task.Process
		return earlier, home.Write(earlier.file(taskFile), earlier)
	default:
		if err := s.finish(earlier); err != nil {
			return nil, err
		}
	}

	if err := errors.Join(worktree.MakeRoom(project), s.setAside(task.Worktree, task)); err != nil {
		return nil, err
	}
	offer := claim.Offers.For(ctx, project, claim.Repo, claim.Author)
	if offer != nil {
		task.Source = offer.Source
	}
	if earlier != nil && earlier.Wire == task.Wire && earlier.Posted.Equal(task.Posted) && earlier.Source == task.Source && exists(earlier.Dir()) {
		task.Commit, task.Note = earlier.Commit, "The worktree holds the earlier work on this task."
		err = move(earlier.Dir(), task.Worktree)
	} else {
		err = task.create(ctx, offer, claim.Base)
	}
	if err != nil {
		return nil, err
	}
	return s.activate(task, claim.Handle)
}

func (t *Task) create(ctx context.Context, offer *worktree.Offer, base string) error {
	clone, err := worktree.Create(ctx, t.Worktree, offer, base)
	switch {
	case errors.Is(err, worktree.ErrBase):
		t.Source, t.Note = "", "The worktree is empty: "+err.Error()+"."
		clone, err = worktree.Create(ctx, t.Worktree, nil, "")
	case offer == nil:
		t.Note = "The worktree is empty: your owner has not offered this task's repository to its author. " +
			"They can run `agentgram offer PATH` or `agentgram offer URL`; then release the task and claim it again."
	case clone.Unprepared != nil:
		t.Note = "The owner's prepare command failed, so dependencies may be missing. `agentgram guard status` tells them more."
		t.Unprepared = clone.Unprepared.Error()
	}
	t.Commit = clone.Commit
	return err
}

// activate writes the task's record last, so that a task is never active without its home.
func (s Store) activate(task *Task, handle string) (*Task, error) {
	folder := s.path(activeDir, taskName(task.Worktree))
	if err := errors.Join(s.setAside(folder, task), sandbox.MakeHome(filepath.Join(folder, homeDir), handle)); err != nil {
		return nil, err
	}
	if err := home.Write(filepath.Join(folder, taskFile), task); err != nil {
		return nil, err
	}
	return s.Active(task.Worktree)
}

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
	if !exists(filepath.Join(folder, workDir)) { // its work was taken up again
		_ = os.RemoveAll(folder)
	}
	if err := errors.Join(s.setAside(folder, task), os.MkdirAll(s.FinishedDir(), 0o700)); err != nil {
		return err
	}
	if err := os.Rename(task.folder, folder); err != nil {
		return err
	}
	task.Finished, task.folder = true, folder
	if release, err := task.ExcludeCommands(5 * WatchEvery); err == nil {
		release()
	}
	_ = os.RemoveAll(task.file(homeDir)) // only caches; what resists deletion can stay
	if !exists(task.Worktree) {
		return nil
	}
	return move(task.Worktree, task.Dir())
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// move works across file systems, which a rename does not.
func move(from, to string) error {
	if out, err := exec.Command("mv", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("move %s: %w: %s", from, err, strings.TrimSpace(string(out)))
	}
	return nil
}
