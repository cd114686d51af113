package apply

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/git"
)

// Target is the commit that a change is meant to join.
type Target struct {
	Name   string // such as origin/main; the thread's author may have written it
	Commit string

	hasStart bool // the commit where the work began is in its history
}

func (t Target) String() string {
	if t.Name == t.Commit {
		return fmt.Sprintf("%.12s", t.Commit)
	}
	return fmt.Sprintf("%s (%.12s)", t.Name, t.Commit)
}

// findTarget looks up the thread's base, or else HEAD. Where a local and a remote branch could be meant, it
// prefers one that has the commit where the work began. HEAD stands in for a missing base only if it has
// that commit, as it does once the base has been merged and deleted.
func findTarget(ctx context.Context, repo git.Repo, base, start string) (Target, error) {
	var targets []Target
	add := func(name, revision string) {
		if commit, ok := repo.Commit(ctx, revision); ok {
			targets = append(targets, Target{Name: name, Commit: commit})
		}
	}

	if base != "" {
		add("origin/"+base, "refs/remotes/origin/"+base)
		add(base, base)
	}
	baseIsMissing := base != "" && targets == nil
	if targets == nil {
		add("HEAD", "HEAD")
		add("origin/HEAD", "refs/remotes/origin/HEAD")
	}
	if targets == nil {
		return Target{}, errors.New("the repository has no commit to apply the patch to")
	}

	for _, target := range targets {
		target.hasStart = start != "" && isAncestor(ctx, repo, start, target.Commit)
		if target.hasStart {
			return target, nil
		}
	}
	if baseIsMissing {
		return Target{}, fmt.Errorf("the patch is for %q, which this repository lacks, and nothing was changed. "+
			"Fetch it and apply again, or make a branch of that name where the patch should go", base)
	}
	return targets[0], nil
}

func isAncestor(ctx context.Context, repo git.Repo, ancestor, commit string) bool {
	_, err := repo.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}
