package taskstore

import (
	"context"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
)

// Step is where a step of a plan starts.
type Step struct {
	Plan     string
	Series   worktree.Series
	WarmHome string // a home folder with build caches, which need not exist
	Result   Result // the newest that the holder's account has reported on the step, if any
}

// Result is the work of an earlier attempt, as the wire has it.
type Result struct {
	ID    string
	Diff  string
	Start string // the commit that Diff applies to
}

func (t *Task) fetch(ctx context.Context, claim Claim) (*worktree.Clone, error) {
	if claim.Step == nil {
		return worktree.Fetch(ctx, t.Worktree, claim.Offer, claim.Base)
	}
	t.copyBuildCaches(claim.Step.WarmHome)
	return worktree.FetchSeries(ctx, t.Worktree, claim.Offer, claim.Step.Series)
}

// copyBuildCaches only saves time, so a cache that cannot be copied whole is left out.
func (t *Task) copyBuildCaches(warmHome string) {
	for _, name := range []string{".cache", "Library"} {
		target := filepath.Join(t.Home(), name)
		if home.CopyFolder(filepath.Join(warmHome, name), target) != nil {
			_ = home.RemoveAll(target)
		}
	}
}
