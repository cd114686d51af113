package taskstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/changes"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
)

// sameWork tells whether two holds are of one task in one repository, by one account. Otherwise a
// rework could pass off a stranger's patch as one's own.
func (t *Task) sameWork(other *Task) bool {
	sameAccount := t.Handle == other.Handle || t.Handle == "" || other.Handle == "" // older records name none
	return sameAccount && t.Wire == other.Wire && t.Posted.Equal(other.Posted) && t.Source == other.Source
}

// workToContinue returns the finished task if the new one goes on from its work, or else nil.
func (s Store) workToContinue(task, finished *Task) (*Task, error) {
	if finished == nil {
		return nil, nil
	}

	if !exists(finished.Dir()) && !finished.isPruned() {
		if !exists(finished.Worktree) {
			// The owner has deleted the work. Without the record, a later crash cannot be taken for the next case.
			return nil, s.setAside(finished.folder, finished)
		}
		// A process was killed while it put the worktree away or took it back.
		if err := errors.Join(move(finished.Worktree, finished.Dir()), worktree.Disarm(finished.Dir())); err != nil {
			return nil, err
		}
	}

	// A result that has come since the earlier claim is the work of that hold, or of a later one elsewhere.
	hasNewerResult := task.LastResult != "" && task.LastResult != finished.LastResult
	if hasNewerResult || !finished.sameWork(task) {
		return nil, nil
	}
	return finished, nil
}

// continueWork makes the worktree of a task that this project has held before. While the base stands
// still, that is the earlier worktree itself. Otherwise the earlier changes are merged into the new
// clone, because the prepare command must run again and must not run among a task's files.
func (t *Task) continueWork(ctx context.Context, box Sandbox, clone *worktree.Clone, earlier *Task) error {
	hasWorktree := !earlier.isPruned()
	if hasWorktree && (earlier.Commit == t.Commit || t.Source == "") {
		return t.takeBack(ctx, box, clone, earlier)
	}

	work, err := earlier.Changes(ctx, box)
	if err != nil && hasWorktree && ctx.Err() == nil {
		t.addNote(fmt.Sprintf("The task's base is now %s, but the earlier work could not be moved onto it.", t.Commit))
		return t.takeBack(ctx, box, clone, earlier)
	}
	if err != nil {
		return errors.Join(err, home.RemoveAll(clone.Dir))
	}

	if err := t.checkOut(ctx, clone); err != nil {
		return err
	}
	return t.merge(ctx, clone, work, earlier.Commit)
}

// merge fails only if the claim is interrupted, so that the next one merges again. Whatever else goes wrong, the
// agent is told and the earlier work is kept.
func (t *Task) merge(ctx context.Context, clone *worktree.Clone, work changes.Changes, base string) error {
	var leftBehind []string
	for _, problem := range work.Problems {
		leftBehind = append(leftBehind, problem.Path)
	}
	if work.SideWork {
		leftBehind = append(leftBehind, "stashes and other branches")
	}
	if len(leftBehind) > 0 {
		t.addNote(fmt.Sprintf("Of the earlier work, your owner alone still has: %s.", worktree.Some(leftBehind)))
	}
	if work.Diff == "" {
		return nil
	}

	conflicts, err := clone.Merge(ctx, work.Diff, base)
	if err == nil && t.Plan != "" {
		err = t.keepMerged(ctx, clone)
	}

	switch {
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), home.RemoveAll(t.Worktree))
	case err != nil:
		t.addNote(fmt.Sprintf("The earlier work on this task could not be merged in. It is in %s.",
			worktree.EarlierPatch))
	case len(conflicts) > 0 && t.Plan != "":
		t.addNote(fmt.Sprintf("Other steps have landed, and the earlier work on this one is merged in, with conflicts "+
			"in: %s. Keep what both sides meant, and remove every conflict marker.", worktree.Some(conflicts)))
	case len(conflicts) > 0:
		t.addNote(fmt.Sprintf("The base has moved, and the earlier work on this task is merged in, with conflicts "+
			"to resolve and `git add` in: %s.", worktree.Some(conflicts)))
	default:
		t.addNote("The worktree holds the earlier work on this task, merged onto the base as it is now.")
	}
	return nil
}

func (t *Task) keepMerged(ctx context.Context, clone *worktree.Clone) error {
	renamed, err := clone.KeepMerged(ctx)
	if len(renamed) > 0 {
		t.addNote(fmt.Sprintf("The instructions that the earlier work changed are in %s; the patch uses the real name.",
			worktree.Some(renamed)))
	}
	return err
}

// takeBack puts the earlier worktree in the new clone's place, with the new clone's refs.
func (t *Task) takeBack(ctx context.Context, box Sandbox, clone *worktree.Clone, earlier *Task) error {
	if t.Source != "" && t.Plan == "" {
		if err := earlier.fetchRefs(ctx, box, clone.Dir); err != nil {
			t.addNote("Its remote branches could not be brought up to date.")
		}
	}
	if err := errors.Join(home.RemoveAll(clone.Dir), ctx.Err()); err != nil {
		return err
	}

	err := os.Link(earlier.file(startFile), t.file(startFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := move(earlier.Dir(), t.Worktree); err != nil {
		return err
	}
	_ = worktree.Rearm(t.Worktree) // at worst a nested repository keeps its other name

	t.Commit = earlier.Commit
	t.addNote("The worktree holds the earlier work on this task.")
	if earlier.Unprepared != "" {
		t.Unprepared = earlier.Unprepared
		t.addNote(unpreparedNote)
	}
	return nil
}

// fetchRefs copies the refs of a new clone, which it uses up, into the task's worktree.
func (t *Task) fetchRefs(ctx context.Context, box Sandbox, clone string) error {
	const script = `git fetch --quiet --update-shallow --no-auto-gc --no-recurse-submodules --no-write-fetch-head \
		--prune --force --tags "$HOME/clone" '+refs/remotes/origin/*:refs/remotes/origin/*'`

	shell, err := t.newShell(box)
	if err != nil {
		return err
	}
	defer shell.close()

	if err := move(clone, filepath.Join(shell.home, "clone")); err != nil {
		return err
	}
	return shell.run(ctx, nil, io.Discard, script)
}
