package worktree_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/worktree"
)

func TestDisarmReachesEveryNestedRepository(t *testing.T) {
	work := gittest.New(t)
	nested := []string{"plain/.git", "closed/inner/.git", "taken/.git", "linked/.git"}
	for _, name := range nested[:3] {
		work.Write(name+"/config", "")
	}
	work.Write("linked/.git", "gitdir: ../plain/.git")
	work.Write("taken/"+worktree.DisarmedGit+"/file", "")
	require.NoError(t, os.Chmod(work.Dir+"/closed", 0o100))

	require.NoError(t, worktree.Disarm(work.Dir))
	for _, name := range nested {
		_, err := os.Lstat(work.Dir + "/" + name)
		assert.ErrorIs(t, err, os.ErrNotExist, name)
	}
	assert.DirExists(t, work.Dir+"/.git")

	require.NoError(t, worktree.Rearm(work.Dir))
	assert.FileExists(t, work.Dir+"/plain/.git/config")
}
