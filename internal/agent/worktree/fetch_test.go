package worktree_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/worktree"
)

func TestAPartialCloneIsRefusedWithTheReason(t *testing.T) {
	origin := gittest.New(t, "a.txt", "first")
	origin.Git("config", "uploadpack.allowFilter", "true")

	err := offer(t, origin.Clone("--filter=blob:none").Dir).Check(t.Context())
	assert.ErrorContains(t, err, "partial clone")
	assert.ErrorContains(t, err, "Offer its URL")
}

func TestAShallowCloneWorks(t *testing.T) {
	origin := gittest.New(t, "a.txt", "first")
	origin.Commit("a.txt", "second")
	o := offer(t, origin.Clone("--depth=1").Dir)
	origin.Commit("a.txt", "third")

	assert.NoError(t, o.Check(t.Context()))
	assert.Equal(t, "third", create(t, o, "").Read("a.txt"))
}

func TestAWorktreeHasOnlyTheRefsThatOriginHasNow(t *testing.T) {
	origin := gittest.New(t)
	origin.Git("branch", "withdrawn")
	owner := origin.Clone()
	owner.Git("branch", "mine")
	owner.Git("tag", "--annotate", "--message=A private note", "private")
	owner.Git("config", "--add", "remote.origin.fetch", "+refs/heads/*:refs/heads/*")
	origin.Git("branch", "--delete", "withdrawn")
	origin.Git("tag", "v2")

	clone := create(t, offer(t, owner.Dir), "v2")
	assert.Equal(t, "v2", clone.Git("tag"))
	assert.NotContains(t, clone.Git("branch", "--remotes"), "withdrawn")
	assert.Contains(t, owner.Git("branch"), "mine")
}

func TestUnpushedWorkStaysPrivateWhenOriginIsRemoved(t *testing.T) {
	owner := gittest.New(t).Clone()
	o := offer(t, owner.Dir)
	owner.Commit("secret.txt", "unpushed")
	owner.Git("remote", "rename", "origin", "upstream")

	_, err := worktree.Fetch(t.Context(), filepath.Join(t.TempDir(), "1"), o, "")
	assert.ErrorContains(t, err, "no longer has branches from origin")
}

func TestTheOwnersGitSettingsLeaveACloneWhole(t *testing.T) {
	settings := gittest.At(t, t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL",
		settings.Write("config", "[fetch]\n\twriteCommitGraph = true\n[transfer]\n\tunpackLimit = 100\n"))
	owner := gittest.New(t, "a.txt", "first")
	owner.Git("tag", "--annotate", "--message=The first", "v1")
	owner.Git("commit-graph", "write", "--reachable", "--split")
	base := owner.Commit("a.txt", "second")
	o := offer(t, owner.Dir)

	clone := create(t, o, "")
	assert.NoDirExists(t, clone.Dir+"/.git/objects/info/commit-graphs", "it would rest on the owner's")

	series := worktree.Series{Repo: clone.Dir, Base: base, End: base}
	step, err := worktree.FetchSeries(t.Context(), filepath.Join(t.TempDir(), "2"), o, series)
	require.NoError(t, err)
	assert.Equal(t, "first", gittest.At(t, step.Dir).Git("show", "v1:a.txt"))
}

func TestAPasswordInAURLReachesNoError(t *testing.T) {
	err := offer(t, "file://ana:hunter2@"+t.TempDir()).Check(t.Context())
	assert.ErrorContains(t, err, "cannot be reached")
	assert.NotContains(t, err.Error(), "hunter2")
}
