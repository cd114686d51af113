package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"agentgram/internal/agent/git"
)

// planRef is at the end of the series, in a step's clone.
const planRef = remoteBranches + "plan"

// Series is a place in a plan's series.
type Series struct {
	Repo string // a repository on this machine that has both commits
	Base string // which the offer publishes
	End  string // the base with the patches that have landed
}

// FetchSeries is Fetch for a step of a plan. The clone has End and its history, and nothing else of the Repo.
func FetchSeries(ctx context.Context, dir string, offer *Offer, series Series) (*Clone, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}

	clone := &Clone{Dir: dir, Commit: series.End, offer: offer, repo: git.Isolated(dir), published: series.Base}
	err := initialise(ctx, dir)
	if err == nil {
		err = series.copySeed(ctx, dir)
	}
	if err == nil {
		err = clone.fetchEnd(ctx, series)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return clone, nil
}

// fetchEnd adds the series to a clone that has its base.
func (c *Clone) fetchEnd(ctx context.Context, series Series) error {
	if series.End == series.Base {
		return nil
	}
	if err := copyObjects(ctx, c.repo, objectsOf(series.Repo), series.End+"\n^"+series.Base+"\n"); err != nil {
		return err
	}
	_, err := c.repo.WithConfig("core.logAllRefUpdates=false").Run(ctx, "update-ref", planRef, series.End)
	return err
}

// Advance takes a worktree of the base, in which nothing but the prepare command has run, to the end of a series.
// It may be a copy of that worktree, if the files have kept their times.
func Advance(ctx context.Context, dir string, series Series) error {
	// Git would otherwise read every file of a copy again.
	repo := git.Isolated(dir).WithConfig("core.checkStat=minimal", "core.trustCtime=false")

	clone := &Clone{Dir: dir, Commit: series.End, repo: repo}
	if err := clone.fetchEnd(ctx, series); err != nil {
		return err
	}
	return clone.advance(ctx)
}

// advance checks out Commit over the prepared base.
func (c *Clone) advance(ctx context.Context) error {
	head, err := c.renameWithheld(ctx, c.Commit)
	if err != nil {
		return err
	}

	_, err = c.repo.Run(ctx, "checkout", "--quiet", "-B", "task", head)
	if err != nil {
		// The prepare command has written a file that the series changes too.
		_, err = c.repo.Run(ctx, "checkout", "--quiet", "--force", "-B", "task", head)
	}
	if err != nil {
		return err
	}
	return emptyFolders(c.Dir, frozenFolders())
}

// KeepMerged makes all that Merge brought in plain changes to files. They are then part of the next patch even if
// the agent never runs git, or is interrupted before it has resolved a conflict. It returns the new names of the
// instructions that the patch changes, which a client must not find under their own.
func (c *Clone) KeepMerged(ctx context.Context) (renamed []string, err error) {
	unmerged, err := c.repo.Run(ctx, "diff-files", "--name-only", "--diff-filter=U", "-z")
	if err != nil {
		return nil, err
	}
	if unmerged != "" {
		_, err := c.repo.WithStdin(unmerged).Run(ctx, "update-index", "--add", "--remove", "-z", "--stdin")
		if err != nil {
			return nil, err
		}
	}

	changed, err := c.repo.Run(ctx, "diff-index", "--cached", "--name-only", "--diff-filter=AMT", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	for _, name := range git.Records(changed) {
		if slices.Contains(instructions, name) {
			renamed = append(renamed, name+WithheldSuffix)
			err = errors.Join(err, c.checkOutRenamed(ctx, name))
		}
	}
	return renamed, err
}

// checkOutRenamed writes a staged file at the top of the worktree under its withheld name.
func (c *Clone) checkOutRenamed(ctx context.Context, name string) error {
	_, err := c.repo.Run(ctx, "checkout-index", "--force", "--ignore-skip-worktree-bits", "--", name)
	if err != nil {
		return err
	}
	if _, err := c.repo.Run(ctx, "update-index", "--skip-worktree", "--", name); err != nil {
		return err
	}

	path := filepath.Join(c.Dir, name)
	return os.Rename(path, path+WithheldSuffix)
}
