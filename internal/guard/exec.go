package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"agentgram/internal/guard/sandbox"
	"agentgram/internal/guard/worktree"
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

// ErrTooLarge means that a diff is over the limit that was given.
var ErrTooLarge = errors.New("the diff is too large")

// diffScript compares the files as they are, committed or not, with the commit $1. It stages into
// an index of its own, with the attribute $2 on every file.
const diffScript = `set -e
export GIT_INDEX_FILE="$HOME/index"
[ -z "$2" ] || echo "* $2" > "$HOME/attributes"
cp -p .git/index "$GIT_INDEX_FILE"
git add --all --sparse
git -c core.attributesFile="$HOME/attributes" diff --cached --binary --no-color --no-ext-diff --no-textconv "$1" --`

// Diff is the task's work as a patch of at most limit bytes. Git runs in the sandbox, like anything
// else in a worktree.
func (g Guard) Diff(ctx context.Context, task *Task, limit int) (string, error) {
	patch, err := g.diff(ctx, task, "", limit)
	if err == nil && (!utf8.ValidString(patch) || strings.ContainsRune(patch, 0)) {
		return g.diff(ctx, task, "-diff", limit) // JSON carries only text, which git's binary form is
	}
	return patch, err
}

func (g Guard) diff(ctx context.Context, task *Task, attribute string, limit int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	scratch, err := os.MkdirTemp(task.folder, "diff-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	patch, complaint := &cappedBuffer{limit: limit}, &cappedBuffer{limit: 500}
	err = g.confine(ctx, task, scratch, sandbox.Process{
		Args: []string{"sh", "-c", diffScript, "sh", task.Commit, attribute}, Dir: task.Dir(), Stdout: patch, Stderr: complaint,
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.kept))
	case patch.total > limit:
		return "", fmt.Errorf("%w: %d KB, and the limit is %d KB", ErrTooLarge, (patch.total+1023)>>10, limit>>10)
	}
	return string(patch.kept), nil
}

type cappedBuffer struct {
	kept         []byte
	total, limit int
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), b.limit-len(b.kept))]...)
	b.total += len(p)
	return len(p), nil
}
