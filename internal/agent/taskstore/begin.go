package taskstore

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/changes"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

// Claim is a won task and what is needed to give it a worktree.
type Claim struct {
	Hold
	Holder  git.Member // who won it
	Project string
	Offer   *worktree.Offer // nil gives it an empty worktree
	Base    string          // the author's words
	Sandbox Sandbox         // for git in the worktree of an earlier hold
	Network bool
	Step    *Step // nil unless it is a step of a plan with a series
}

var (
	// ErrNested refuses a project that is itself a worktree: making another would run git among a
	// stranger's files.
	ErrNested = errors.New("this client was started inside a task's worktree, and takes no other task there")

	// ErrInUse means that a task of another wire has the same id in this project.
	ErrInUse = errors.New("its worktree is in use")
)

const (
	notOfferedNote = "The worktree is empty: your owner has not offered this task's repository to its author. " +
		"They can run `agentgram offer PATH` or `agentgram offer URL`; then release the task and claim it again."
	unpreparedNote = "The owner's prepare command failed, so dependencies may be missing. " +
		"`agentgram guard status` tells them more."
)

// Begin gives a won task its worktree: the one that it has, or else one at the task's base as that is
// now, with any work that this project did on it before.
func (s Store) Begin(ctx context.Context, claim Claim) (*Task, error) {
	task, err := newTask(claim)
	if err != nil {
		return nil, err
	}
	unlock, err := s.lock(task.Worktree)
	if err != nil {
		return nil, err
	}
	defer unlock()

	earlier, err := s.Latest(task.Worktree)
	if err != nil {
		return nil, err
	}
	if earlier != nil && !earlier.Finished {
		if earlier.Wire != task.Wire {
			return nil, fmt.Errorf("%w for a task of %s", ErrInUse, earlier.Wire)
		}
		if earlier.sameHold(task) {
			return earlier, nil
		}
		if err := s.finish(earlier); err != nil {
			return nil, err
		}
	}
	earlier, err = s.workToContinue(task, earlier)
	if err != nil {
		return nil, err
	}

	if err := s.makeFolder(task, claim.Holder); err != nil {
		return nil, err
	}
	if err := task.makeWorktree(ctx, claim, earlier); err != nil {
		return nil, errors.Join(err, home.RemoveAll(task.folder))
	}

	// The record comes last, so that a task is never active without its home and its worktree.
	if err := home.Write(task.file(taskFile), task); err != nil {
		return nil, err
	}
	return s.Active(task.Worktree)
}

func newTask(claim Claim) (*Task, error) {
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

	task := &Task{Hold: claim.Hold, Project: project, Worktree: worktree.Path(project, claim.ID), Renewed: time.Now()}
	task.Handle = claim.Holder.Handle
	task.Network = claim.Network
	if claim.Offer != nil {
		task.Source = claim.Offer.Source
		task.Builds = buildcache.Name(claim.Wire, *claim.Offer)
	}
	if claim.Step != nil {
		task.Plan = claim.Step.Plan
		task.Base = claim.Step.Series.Base
		task.LastResult = claim.Step.Result.ID
	}
	return task, nil
}

// makeFolder also clears the places of the task's folder and its worktree.
func (s Store) makeFolder(task *Task, holder git.Member) error {
	task.folder = s.path(activeDir, taskName(task.Worktree))
	if err := worktree.MakeRoom(task.Project); err != nil {
		return err
	}
	if err := errors.Join(s.setAside(task.Worktree, task), s.setAside(task.folder, task)); err != nil {
		return err
	}
	return sandbox.MakeHome(task.Home(), holder.Handle, holder.Email())
}

// makeWorktree leaves no worktree after an error, and the earlier work where it was.
func (t *Task) makeWorktree(ctx context.Context, claim Claim, earlier *Task) error {
	clone, err := t.fetch(ctx, claim)
	if err != nil {
		return err
	}
	notes, err := clone.Notes(ctx)
	if err != nil {
		return errors.Join(err, home.RemoveAll(clone.Dir))
	}
	t.Commit = clone.Commit
	t.addNote(notes...)
	if claim.Offer == nil {
		t.addNote(notOfferedNote)
	}

	if earlier != nil {
		return t.continueWork(ctx, claim.Sandbox, clone, earlier)
	}
	if err := t.checkOut(ctx, clone); err != nil || claim.Step == nil {
		return err
	}
	return t.merge(ctx, clone, changes.Changes{Diff: claim.Step.Result.Diff}, claim.Step.Result.Start)
}

func (t *Task) checkOut(ctx context.Context, clone *worktree.Clone) error {
	err := clone.CheckOut(ctx)
	if err == nil {
		err = changes.RecordStart(ctx, t.Worktree, t.file(startFile))
	}
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err(), home.RemoveAll(t.Worktree))
	}

	if clone.Unprepared != nil {
		t.Unprepared = clone.Unprepared.Error()
		t.addNote(unpreparedNote)
	}
	return nil
}

func (t *Task) addNote(sentences ...string) {
	t.Note = strings.TrimSpace(t.Note + " " + strings.Join(sentences, " "))
}
