package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"agentgram/internal/agent/git"
)

// EarlierPatch is where Merge leaves the patch in a worktree, for its agent to read.
const EarlierPatch = ".git/earlier.patch"

// Merge brings in a patch that was made on an older commit, as changes that are not committed. It
// returns the files that are left with conflict markers.
func (c *Clone) Merge(ctx context.Context, patch, base string) (conflicts []string, err error) {
	if err := os.WriteFile(filepath.Join(c.Dir, EarlierPatch), []byte(patch), 0o644); err != nil {
		return nil, err
	}
	work, err := c.commitPatch(ctx, patch, base)
	if err != nil {
		return nil, err
	}

	_, mergeErr := c.repo.Run(ctx, "cherry-pick", "--no-commit", work)
	unmerged, err := c.repo.Run(ctx, "diff-files", "--name-only", "--diff-filter=U", "-z")
	if unmerged == "" {
		err = errors.Join(err, mergeErr)
	}
	// A conflict checks out even a file that is withheld.
	return git.Records(unmerged), errors.Join(err, emptyFolders(c.Dir, frozenFolders()))
}

// commitPatch returns a commit that differs from its parent by the patch, in the worktree's names.
func (c *Clone) commitPatch(ctx context.Context, patch, base string) (string, error) {
	base, _ = c.repo.Commit(ctx, base, c.Commit) // a forced push can have removed the base
	before, err := c.renameWithheld(ctx, base)
	if err != nil {
		return "", err
	}

	if _, err := c.sideIndex().Run(ctx, "read-tree", base); err != nil {
		return "", err
	}
	if _, err := c.sideIndex().WithStdin(patch).Run(ctx, "apply", "--cached", "--whitespace=nowarn"); err != nil {
		return "", err
	}
	patched, err := c.commit(ctx, "Earlier work", base)
	if err != nil {
		return "", err
	}
	after, err := c.renameWithheld(ctx, patched)
	if err != nil {
		return "", err
	}

	return c.repo.Run(ctx, "commit-tree", "-m", "Earlier work", "-p", before, after+"^{tree}")
}
