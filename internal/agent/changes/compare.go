package changes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"agentgram/internal/agent/worktree"
)

// comparison decides, path by path, what the agent changed. Its trees use the repository's names.
type comparison struct {
	disk *disk

	base      tree // the commit where the work began
	start     tree // the worktree as the agent got it, after the prepare command
	staged    tree // the worktree's index
	index     tree // the same, in the names that it has there
	conflicts map[string]bool
	now       tree              // the files on disk, less those that are ignored
	onDisk    map[string]string // the name that each file has on disk

	changed  tree // the outcome; a deleted file has the zero entry
	ignored  []string
	problems []Problem
}

func (w Worktree) newComparison(ctx context.Context, d *disk, base tree, index string) (*comparison, error) {
	start, err := w.readStart(ctx, d, base)
	if err != nil {
		return nil, err
	}
	staged, conflicts := parseIndex(index)

	c := &comparison{disk: d, base: base, index: staged, conflicts: conflicts, changed: tree{}}
	c.now = make(tree, len(d.files))
	c.start = c.inRepositoryNames(start)
	c.staged = c.inRepositoryNames(staged)
	c.onDisk = make(map[string]string, len(d.files))
	for name := range d.files {
		original := c.repositoryName(name)
		if _, taken := c.onDisk[original]; taken {
			c.refuse(original, "exists under this name and as "+worktree.WithheldSuffix+": keep one of them")
		}
		c.onDisk[original] = name
	}
	return c, nil
}

func (c *comparison) repositoryName(name string) string {
	if c.base[name].exists() {
		return name
	}
	if isRepository(path.Base(name)) {
		return path.Join(path.Dir(name), ".git")
	}
	return worktree.NameInRepository(name)
}

func (c *comparison) inRepositoryNames(files tree) tree {
	renamed := make(tree, len(files))
	for name, file := range files {
		renamed[c.repositoryName(name)] = file
	}
	return renamed
}

func (c *comparison) refuse(name, reason string) {
	problem := Problem{Path: name, Reason: reason}
	if len(c.problems) == 0 || c.problems[len(c.problems)-1] != problem {
		c.problems = append(c.problems, problem)
	}
}

func (c *comparison) compare(ctx context.Context, rules ignoreRules) error {
	if err := c.readFiles(ctx, rules); err != nil {
		return err
	}
	c.readSubmodules()

	// A file that is the same everywhere needs no judgement, unless it has a conflict.
	names := map[string]bool{}
	for name := range c.conflicts {
		names[c.repositoryName(name)] = true
	}
	for _, files := range []tree{c.start, c.staged, c.now} {
		for name := range differences(c.base, files) {
			names[name] = true
		}
	}

	moved := c.preparedAndGone()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		c.judge(name, moved)
	}
	return ctx.Err()
}

// preparedAndGone holds the content that the prepare command wrote and that is no longer in its
// place, with the path that it had.
func (c *comparison) preparedAndGone() map[string]string {
	gone := map[string]string{}
	for name, file := range c.start {
		if file.Hash != c.base[name].Hash && !c.now[name].exists() {
			gone[file.Hash] = name
		}
	}
	for _, file := range c.base {
		delete(gone, file.Hash)
	}
	delete(gone, emptyBlob)
	return gone
}

// emptyBlob is git's name for a file with no content.
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

func (c *comparison) judge(name string, moved map[string]string) {
	base := c.base[name]
	start := c.start[name]
	now := c.now[name]
	submodule := c.now.submoduleOf(name)

	switch {
	case c.conflicts[name] || c.conflicts[c.onDisk[name]]:
		c.refuse(name, "has a conflict: resolve it, then `git add` it")
	case worktree.IsWithheld(name) && c.onDisk[name] == "" && !now.exists():
		c.judgeAbsentWithheld(name)
	case now == start:
	case path.Base(name) == ".git" && now.exists():
		c.refuse(path.Dir(name), "is a repository of its own: delete its .git to make its files part of the work")
	case submodule != "" && c.base[submodule].exists():
		c.refuse(name, "is inside a submodule, which is another repository: undo the change")
	case submodule != "":
		c.refuse(submodule, "is staged as a submodule: `git rm --cached` it, or empty its folder")
	case now == base:
	case !now.exists():
		c.changed[name] = now
	case now.Mode == modeSpecial:
		c.refuse(name, "is not a file, a folder or a symlink: delete it")
	case start.exists() && start != base:
		c.refuse(name, "was also changed by the owner's prepare command, whose output is never published: "+
			"put the file back as it was, or as it is committed")
	case moved[now.Hash] != "":
		c.refuse(name, fmt.Sprintf("was written by the owner's prepare command, as %q: delete it", moved[now.Hash]))
	default:
		c.changed[name] = now
	}
}

// judgeAbsentWithheld handles a path that git never checks out, so that being absent need not mean deleted.
func (c *comparison) judgeAbsentWithheld(name string) {
	base := c.base[name]
	staged := c.staged[name]
	wasCheckedOut := c.start[name].exists()
	isHidden := c.index[name].exists() // as after a reset to a commit that has it under its own name

	switch {
	case !isHidden && !base.exists():
	case !isHidden && wasCheckedOut:
		c.changed[name] = entry{}
	case staged != base:
		c.refuse(name, "is withheld, and was changed only in git's index: write it out with "+
			"`git show :PATH > PATH`, or undo that with `git reset COMMIT -- PATH` and the claim's commit")
	}
}
