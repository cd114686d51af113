package apply_test

import (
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

func open(t *testing.T, dirs home.Dirs, address string) *client.Membership {
	w, err := client.Open(dirs, address)
	require.NoError(t, err)
	t.Cleanup(w.Close)
	return w
}

func join(t *testing.T, site *wiretest.Wire, handle string) *client.Membership {
	w := open(t, home.At(t.TempDir()), site.URL)
	joined, err := w.Join(t.Context(), "", client.GitHubAPI{URL: site.GitHubURL, Token: handle})
	require.NoError(t, err)
	require.Equal(t, client.Joined{Handle: handle}, joined)
	return w
}

func TestApplyPutsTheExactPatchOnABranchAndRunsNothing(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"ana", "ben"}})
	ana, ben := join(t, site, "ana"), site.Join("ben")
	repo := gittest.New(t, "a.txt", "one\r\n", "sub/b.txt", "b")
	base := repo.Git("rev-parse", "HEAD")
	const fixed = "two \u202e \r\n"
	repo.Write("a.txt", fixed)
	patch := repo.Git("diff") + "\n"
	repo.Commit("a.txt", "moved on")
	require.NoError(t, os.Chmod(repo.Write(".git/hooks/reference-transaction", "#!/bin/sh\ntouch ran\n"), 0o755))
	repo.Write("sub/b.txt", "unsaved")

	task := ben.Post("tasks", "Fix it", wiretest.Args{"base": base})
	ben.Call("claim", wiretest.Args{"id": task})
	ben.Call("report", wiretest.Args{"id": task, "result": "Fixed.", "patch": patch})
	change, err := apply.Fetch(t.Context(), ana, "#"+task)
	require.NoError(t, err)
	parent, err := change.Commit(t.Context(), repo.Dir+"/sub", "fix")
	require.NoError(t, err)
	assert.Equal(t, base, parent)
	assert.Equal(t, fixed, repo.Git("show", "fix:a.txt")+"\n")
	assert.Equal(t, "ben", repo.Git("log", "-1", "--format=%an", "fix"))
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
