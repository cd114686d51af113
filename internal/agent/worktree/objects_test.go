package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/worktree"
)

func TestACloneOwnsItsObjectsAndHasNoPrivateTag(t *testing.T) {
	owner := gittest.New(t, "a.txt", "public")
	owner.Git("tag", "--annotate", "--message=First", "v1")
	odd := filepath.Join(t.TempDir(), `a:"b\`)
	owner.Git("switch", "--quiet", "--detach")
	owner.Commit("a.txt", "private")
	owner.Git("tag", "--annotate", "--message=private", "draft")
	owner.Git("switch", "--quiet", "-")
	require.NoError(t, os.Rename(owner.Dir, odd))

	clone := create(t, offer(t, odd), "")
	require.NoError(t, os.RemoveAll(odd))

	assert.Equal(t, "v1", clone.Git("tag"))
	assert.NotContains(t, clone.Git("cat-file", "--batch-all-objects", "--batch"), "private")
	clone.Git("fsck", "--full")
}

// stepOn makes the worktree of a step, as if the commits between base and end had landed.
func stepOn(t *testing.T, repo gittest.Repo, base, end string) gittest.Repo {
	series := worktree.Series{Repo: repo.Dir, Base: base, End: end}
	clone, err := worktree.FetchSeries(t.Context(), filepath.Join(t.TempDir(), "1"), &worktree.Offer{}, series)
	require.NoError(t, err)
	require.NoError(t, clone.CheckOut(t.Context()))
	return gittest.At(t, clone.Dir)
}

func TestAStepOfAShallowRepositoryHasItsTagsAndNoLaterWork(t *testing.T) {
	origin := gittest.New(t, "a.txt", "first")
	base := origin.Commit("a.txt", "second")
	origin.Git("tag", "--annotate", "--message=Second", "v2")
	cache := gittest.At(t, t.TempDir())
	cache.Git("clone", "--quiet", "--depth=1", "file://"+origin.Dir, ".")
	end := cache.Commit("a.txt", "landed")
	cache.Commit("a.txt", "unapproved")

	step := stepOn(t, cache, base, end)
	assert.Equal(t, "landed", step.Read("a.txt"))
	assert.Equal(t, "v2", step.Git("describe", "--abbrev=0"))
	assert.NotContains(t, step.Git("cat-file", "--batch-all-objects", "--batch"), "unapproved")
	step.Git("fsck", "--full")
}

func TestAStepGetsOnlyThePackagesOfItsBase(t *testing.T) {
	cache := gittest.New(t, "go.sum", "a.invalid/public v1.0.0 h1:x=\n")
	base := cache.Git("rev-parse", "HEAD")
	end := cache.Commit("go.sum", "a.invalid/private v1.0.0 h1:x=\n")

	step := stepOn(t, cache, base, end)
	assert.Contains(t, step.Read("go.sum"), "private")
	assert.Equal(t, []string{"a.invalid/public/@v/v1.0.0"}, packages.GoDependencies(step.Dir))
}
