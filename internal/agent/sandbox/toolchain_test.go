package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAToolchainBringsNoneOfTheOwnersFilesBesideIt(t *testing.T) {
	owner, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	toolchain := []string{"/sdk/node/bin/node", "/sdk/node/lib/npm.js", "/.local/bin/ruby", "/project/bin/java"}
	private := []string{"/bin/deploy", "/.local/bin/backup", "/project/bin/release", "/project/lib/unpushed.rb"}
	for _, name := range append(toolchain, private...) {
		require.NoError(t, os.MkdirAll(filepath.Dir(owner+name), 0o755))
		require.NoError(t, os.WriteFile(owner+name, nil, 0o755))
	}
	require.NoError(t, os.Symlink(owner+"/sdk/node/bin/node", owner+"/bin/node"))
	path := owner + "/bin:" + owner + "/.local/bin:" + owner + "/project/bin"
	t.Setenv("HOME", owner)
	t.Setenv("PATH", path)

	spec := Spec{Hide: []string{owner, owner + "/project"}}
	tools := findToolchains(spec.Hide)
	spec.Read = tools.paths
	for _, name := range toolchain {
		assert.True(t, spec.Allows(owner+name, false), name)
	}
	for _, name := range private {
		assert.False(t, spec.Allows(owner+name, false), name)
	}
	assert.Contains(t, tools.env, "PATH="+owner+"/sdk/node/bin:"+path, "node is found without its link")
}
