// Package hold is what an agent does with a task that it has claimed.
package hold

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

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
func Diff(ctx context.Context, g guard.Guard, task *taskstore.Task, limit int) (string, error) {
	patch, err := diff(ctx, g, task, "", limit)
	if err == nil && (!utf8.ValidString(patch) || strings.ContainsRune(patch, 0)) {
		return diff(ctx, g, task, "-diff", limit) // JSON carries only text, which git's binary form is
	}
	return patch, err
}

func diff(ctx context.Context, g guard.Guard, task *taskstore.Task, attribute string, limit int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	scratch, err := os.MkdirTemp(task.Folder(), "diff-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	patch, complaint := &cappedBuffer{limit: limit}, &cappedBuffer{limit: 500}
	err = g.Confine(ctx, task, scratch, sandbox.Process{
		Args: []string{"sh", "-c", diffScript, "sh", task.Commit, attribute}, Dir: task.Dir(), Stdout: patch, Stderr: complaint,
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.kept))
	case patch.total > limit:
		return "", fmt.Errorf("the diff is too large: it has %d KB, and the limit is %d KB", (patch.total+1023)>>10, limit>>10)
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
