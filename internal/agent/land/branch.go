package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/series"
)

// branch is the owner's view of a series. It only ever moves forward, and never while it is checked out.
type branch struct {
	repo   git.Repo
	wanted string
	name   string // the one in use; "" until it has been placed
}

// tip is where an existing branch stands.
type tip struct {
	commit       string
	isCheckedOut bool
}

// OpenRepo returns the repository that holds dir, and gets the branch.
func OpenRepo(ctx context.Context, dir string) (git.Repo, error) {
	top, err := git.Repo{Dir: dir}.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return git.Repo{}, errors.New("run this inside the git repository that the plan is for")
	}
	return git.Repo{Dir: top}, nil
}

func newBranch(ctx context.Context, dir, name string) (*branch, error) {
	repo, err := OpenRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := git.CheckBranchName(ctx, name); err != nil {
		return nil, err
	}
	return &branch{repo: repo, wanted: name}, nil
}

// tips returns all the repository's branches by name.
func (b *branch) tips(ctx context.Context) (map[string]tip, error) {
	const format = "--format=%(refname:lstrip=2) %(objectname) %(if)%(worktreepath)%(then)out%(else)-%(end)"

	listing, err := b.repo.Run(ctx, "for-each-ref", format, "refs/heads/")
	tips := map[string]tip{}
	for line := range strings.SplitSeq(listing, "\n") {
		if fields := strings.Fields(line); len(fields) == 3 {
			tips[fields[0]] = tip{commit: fields[1], isCheckedOut: fields[2] == "out"}
		}
	}
	return tips, err
}

// moveTo puts a branch at the end of a series. It returns a note if that is a new name, and not the wanted one.
func (b *branch) moveTo(
	ctx context.Context, cache series.Cache, commits series.Commits, tips map[string]tip,
) (note string, err error) {
	wanted := withoutFolderClash(b.wanted, tips)
	name := choose(wanted, commits, tips)

	if tips[name].commit != commits.End() {
		// A fetch brings the commits first. It refuses all but a move forward, and a branch that has just been
		// checked out.
		_, err := b.repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
			"--no-recurse-submodules", "--no-prune", "--", cache.RepoDir(), commits.End()+":refs/heads/"+name)
		if err != nil && !b.hasMoved(ctx, name, commits.End()) {
			return "", fmt.Errorf("the branch %s cannot be moved: %w", name, err)
		}
	}

	previous := b.name
	b.name = name
	_, existed := tips[name]
	isResumed := previous == "" && existed // an earlier run took this name, and said why
	if name == previous || name == b.wanted || isResumed {
		return "", nil
	}
	if previous == "" {
		previous = b.wanted
	}
	return fmt.Sprintf("%s %s, so the plan is now on %s", previous, whyNot(tips[previous], commits), name), nil
}

// hasMoved tells whether another lander has taken the branch to a commit, or past it.
func (b *branch) hasMoved(ctx context.Context, name, commit string) bool {
	_, err := b.repo.Run(ctx, "merge-base", "--is-ancestor", commit, "refs/heads/"+name)
	return err == nil
}

// choose returns the branch among NAME, NAME-2 and so on that is furthest along the series and can be brought
// to its end, or else the first of those names that is free.
func choose(wanted string, commits series.Commits, tips map[string]tip) string {
	best := ""
	furthest := -1
	for n := 1; ; n++ {
		name := wanted
		if n > 1 {
			name = fmt.Sprintf("%s-%d", wanted, n)
		}

		at, exists := tips[name]
		switch {
		case !exists && hasBranchesUnder(name, tips):
			continue
		case !exists && best == "":
			return name
		case !exists:
			return best
		}

		position := slices.Index(commits, at.commit)
		if position > furthest && (!at.isCheckedOut || at.commit == commits.End()) {
			best = name
			furthest = position
		}
	}
}

// withoutFolderClash turns a/b into a-b if a is a branch, since git cannot have both.
func withoutFolderClash(name string, tips map[string]tip) string {
	for other := range tips {
		if strings.HasPrefix(name, other+"/") {
			return strings.ReplaceAll(name, "/", "-")
		}
	}
	return name
}

func hasBranchesUnder(name string, tips map[string]tip) bool {
	for other := range tips {
		if strings.HasPrefix(other, name+"/") {
			return true
		}
	}
	return false
}

func whyNot(at tip, commits series.Commits) string {
	switch {
	case at.commit == "":
		return "cannot be used"
	case !slices.Contains(commits, at.commit):
		return "has other commits"
	case at.isCheckedOut:
		return "is checked out"
	}
	return "was left behind earlier"
}
