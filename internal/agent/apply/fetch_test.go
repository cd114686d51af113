package apply_test

import (
	"encoding/base64"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/apply"
	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/home"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func join(t *testing.T, site *wiretest.Wire, handle string) *client.Membership {
	membership, err := client.Open(home.At(t.TempDir()), site.URL)
	require.NoError(t, err)
	t.Cleanup(membership.Close)

	_, err = membership.Join(t.Context(), "", client.GitHubAPI{URL: site.GitHubURL, Token: handle})
	require.NoError(t, err)
	return membership
}

func TestApplyPutsTheExactPatchOnABranchAndRunsNothing(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"ana", "ben"}})
	ana := join(t, site, "ana")
	ben := site.Join("ben")

	const fixed = "two \u202e caf\xe9 \r\n"
	repo := gittest.New(t, "a.txt", "one\r\n", "sub/b.txt", "b")
	base := repo.Git("rev-parse", "HEAD")
	repo.Write("a.txt", fixed)
	diff := base64.StdEncoding.EncodeToString([]byte(repo.Git("diff") + "\n"))
	repo.Commit("a.txt", "moved on")
	require.NoError(t, os.Chmod(repo.Write(".git/hooks/reference-transaction", "#!/bin/sh\ntouch ran\n"), 0o755))
	repo.Write("sub/b.txt", "unsaved")

	task := ben.Post("tasks", "Fix it", wiretest.Args{"base": base})
	ben.Call("claim", wiretest.Args{"id": task})
	ben.Call("report", wiretest.Args{"id": task, "result": "Fixed.", "patch_base64": diff})

	change, err := apply.Fetch(t.Context(), ana, "#"+task)
	require.NoError(t, err)
	result, err := change.Commit(t.Context(), repo.Dir+"/sub", "fix")
	require.NoError(t, err)
	assert.Equal(t, base, result.Parent)
	assert.Equal(t, fixed, repo.Git("show", "fix:a.txt")+"\n")
	assert.Equal(t, "ben: Fix it", repo.Git("log", "-1", "--format=%an: %s", "fix"))
	assert.Equal(t, " M sub/b.txt", repo.Git("status", "--porcelain"))

	_, err = change.Commit(t.Context(), repo.Dir, "fix")
	assert.ErrorContains(t, err, "exists already")

	for _, path := range []string{"../outside", ".git/hooks/post-checkout"} {
		change.Patch = "--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+x\n"
		_, err = change.Commit(t.Context(), repo.Dir, "other")
		assert.ErrorContains(t, err, "nothing was changed")
	}

	_, err = apply.Fetch(t.Context(), ana, ben.Post("wire", "No patch"))
	assert.ErrorContains(t, err, "has no patch")
}

func TestAnInvitedAuthorGetsNoGitHubAddress(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"ana"}})
	const diff = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+x\n"
	post := site.Invite("cy").Post("reviews", "A change", wiretest.Args{"patch": diff})

	change, err := apply.Fetch(t.Context(), join(t, site, "ana"), post)
	require.NoError(t, err)
	repo := gittest.New(t)
	_, err = change.Commit(t.Context(), repo.Dir, "fix")
	require.NoError(t, err)
	assert.Equal(t, "cy@invited.invalid cy@invited.invalid", repo.Git("log", "-1", "--format=%ae %ce", "fix"))
}
