package taskstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/changes"
	"agentgram/internal/agent/home"
)

// prunedWork stands in for a pruned worktree, when its report is repeated or its task is claimed again.
type prunedWork struct {
	home.Format
	changes.Changes
}

func (t *Task) isPruned() bool { return exists(t.file(prunedFile)) }

// Prune deletes the worktree of a finished task, if all the work in it is the diff that the wire was
// sent, which may be none. Only the files that the agent made and ignore rules left out are kept.
func (s Store) Prune(ctx context.Context, box Sandbox, task *Task, sent string) error {
	unlock, err := s.lock(task.Worktree)
	if err != nil {
		return err
	}
	defer unlock()

	current, err := s.Latest(task.Worktree)
	if current == nil || !current.Finished || !current.sameHold(task) || current.isPruned() {
		return err
	}

	// A command may have written more since the report, so the worktree is read again.
	work, err := current.Changes(ctx, box)
	if err != nil || work.Diff != sent || len(work.Problems) > 0 || work.SideWork {
		return err
	}

	if err := current.keepIgnored(work.Ignored); err != nil {
		return err
	}
	if err := home.Write(current.file(prunedFile), &prunedWork{Changes: work}); err != nil {
		return err
	}
	return errors.Join(home.RemoveAll(current.Dir()), os.RemoveAll(current.file(startFile)))
}

// keepIgnored moves files from the worktree to a folder beside it.
func (t *Task) keepIgnored(names []string) error {
	folder, err := os.OpenRoot(t.folder)
	if err != nil {
		return err
	}
	defer folder.Close()

	for _, name := range names {
		kept := filepath.Join(ignoredDir, name)
		if err := folder.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
			return err
		}
		if err := folder.Rename(filepath.Join(workDir, name), kept); err != nil {
			return err
		}
	}
	return nil
}

// holdsFiles tells whether a finished task's folder has more than its records.
func holdsFiles(folder string) bool {
	return exists(filepath.Join(folder, workDir)) || exists(filepath.Join(folder, ignoredDir))
}

// Kept counts the finished tasks that have left files, and the bytes that all finished tasks take up.
func (s Store) Kept() (count int, bytes int64, err error) {
	entries, err := os.ReadDir(s.FinishedDir())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	}

	for _, entry := range entries {
		folder := s.path(finishedDir, entry.Name())
		isSetAside := !exists(filepath.Join(folder, taskFile))
		if isSetAside || holdsFiles(folder) {
			count++
		}
		bytes += sizeOf(folder)
	}
	return count, bytes, err
}
