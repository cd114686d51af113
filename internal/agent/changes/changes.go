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

	told, err := w.askGit(ctx)
	if err != nil {
		return Changes{}, err
	}
	objects, err := w.newObjects(ctx, scratch, told.folders)
	if err != nil {
		return Changes{}, err
	}
	c, err := w.newComparison(ctx, d, objects.base, told.index)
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
	changes.SideWork = told.hasSideWork
	return changes, err
}

// testimony is what the worktree's own repository says.
type testimony struct {
	hasSideWork bool   // or git cannot tell
	index       string // as `git ls-files --stage -z` lists it
	folders     string // a pack of the base commit and its trees, without the content of any file
}

// askGit gets three answers from one sandbox, which costs more than all of them. A NUL ends the first, and an empty
// record the second.
func (w Worktree) askGit(ctx context.Context) (testimony, error) {
	const script = `
		git rev-list --max-count=1 --all --not HEAD --remotes $(git tag --list --no-contains "$1") -- 2>/dev/null ||
			echo unknown
		printf '\0'

		git ls-files --stage -z || { echo "$2" >&2; exit 1; }
		printf '\0'

		git --no-replace-objects rev-list --objects --filter=blob:none --no-object-names --no-walk "$1" -- |
		` + packObjects
	const badIndex = "git cannot read its index, which `rm .git/index && git reset` repairs"

	var output strings.Builder
	if err := w.Shell(ctx, nil, &output, script, w.Base, badIndex); err != nil {
		return testimony{}, err
	}

	listings, pack, _ := strings.Cut(output.String(), "\x00\x00")
	sideWork, index, _ := strings.Cut(listings, "\x00")
	return testimony{hasSideWork: sideWork != "", index: index, folders: pack}, nil
}
