package packages

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFillFollowsNoSymlinkInTheTasksHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", "")
	outside := t.TempDir()
	caches := Caches{Dir: t.TempDir() + "/packages", Home: t.TempDir()}
	require.NoError(t, os.Mkdir(caches.Home+"/.npm", 0o700))
	require.NoError(t, os.Symlink(outside, caches.Home+"/.npm/_cacache"))

	require.NoError(t, caches.Fill(t.Context(), t.TempDir()))
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
