// Package changes turns what an agent did in a worktree into a patch.
//
// The files on disk decide. They are compared with the commit where the work began, and with a record
// of the worktree as the agent got it. The worktree's own repository is the task's to change, so it
// is only asked, inside the sandbox, for objects that git verifies and for what was staged.
package changes

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// timeout bounds the reading of one worktree.
const timeout = 5 * time.Minute

// Worktree is a task's files, and what is known of how they began.
type Worktree struct {
	Dir     string
	Project string // the owner's folder, whose git settings can name an ignore file
	Base    string // the commit where the work began
	Start   string // the file that RecordStart wrote
	Scratch string // a folder for temporary files, which the task cannot reach

	// Shell runs a script in the worktree, inside the sandbox, with args as $1 and so on.
	Shell func(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) error
}

// Changes is an agent's work.
type Changes struct {
	Diff     string    `json:"diff"`    // in git's format, and always valid UTF-8
	Files    []string  `json:"files"`   // the paths that Diff changes
	Ignored  []string  `json:"ignored"` // new or edited files, other than caches, that ignore rules keep out of Diff
	Problems []Problem `json:"-"`       // changes that Diff lacks
	SideWork bool      `json:"-"`       // there is a stash, or a commit that is not checked out
}

// Problem is a change that a patch cannot carry.
type Problem struct {
	Path   string
	Reason string // what is wrong with the path, and the way on
}

func (p Problem) String() string { return fmt.Sprintf("%q %s", p.Path, p.Reason) }

// Read finds the agent's work.
func (w Worktree) Read(ctx context.Context) (Changes, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	scratch, err := os.MkdirTemp(w.Scratch, "changes-")
	if err != nil {
		return Changes{}, err
	}
	defer os.RemoveAll(scratch)

	d, err := openDisk(w.Dir)
	if err != nil {
		return Changes{}, err
	}
	defer d.close()

	objects, err := w.copyBase(ctx, scratch)
	if err != nil {
		return Changes{}, err
	}
	index, hasSideWork, err := w.askGit(ctx)
	if err != nil {
		return Changes{}, err
	}
	c, err := w.newComparison(ctx, d, objects.base, index)
	if err != nil {
		return Changes{}, err
	}
	rules, err := copyIgnoreRules(ctx, d, w.Project, scratch, objects.repo)
	if err != nil {
		return Changes{}, err
	}

	if err := c.compare(ctx, rules); err != nil {
		return Changes{}, err
	}
	changes, err := objects.diff(ctx, c)
	changes.SideWork = hasSideWork
	return changes, err
}

// askGit lists the worktree's index, and tells whether there is side work, or git cannot tell. One sandbox serves
// both: each record of the index ends with a NUL, so whatever follows the last is the second answer.
func (w Worktree) askGit(ctx context.Context) (index string, hasSideWork bool, err error) {
	const script = `git ls-files --stage -z || exit
		git rev-list --max-count=1 --all --not HEAD --remotes $(git tag --list --no-contains "$1") -- || echo unknown`

	var output strings.Builder
	if err := w.Shell(ctx, nil, &output, script, w.Base); err != nil {
		return "", false, fmt.Errorf("git cannot read its index, which `rm .git/index && git reset` repairs: %w", err)
	}
	end := strings.LastIndexByte(output.String(), 0) + 1
	return output.String()[:end], end < output.Len(), nil
}
