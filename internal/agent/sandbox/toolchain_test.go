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

func TestAToolchainIsFoundWhereverItIsWithoutItsCredentials(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	toolchain := []string{
		"/rustup/toolchains/stable/bin/rustc", "/rustup/settings.toml", "/cargo/bin/cargo",
		"/pyenv/shims/python3", "/pyenv/libexec/pyenv", "/pyenv/versions/3.13/bin/python3",
		"/jdk/bin/java", "/jdk/lib/modules", "/jdk/conf/security/java.security",
		"/maven/bin/mvn", "/maven/boot/a.jar", "/go/bin/go", "/go/pkg/tool/compile", "/go/src/fmt/print.go",
	}
	private := []string{"/cargo/credentials.toml", "/maven/conf/settings.xml", "/pyenv/.git/config"}
	for _, name := range append(toolchain, private...) {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		require.NoError(t, os.WriteFile(root+name, nil, 0o755))
	}
	require.NoError(t, os.MkdirAll(root+"/links/bin", 0o755))
	require.NoError(t, os.Symlink("../../jdk/bin/java", root+"/links/bin/java"))
	t.Setenv("HOME", root+"/home")
	t.Setenv("RUSTUP_HOME", root+"/rustup")
	t.Setenv("CARGO_HOME", root+"/cargo")
	t.Setenv("PATH", root+"/pyenv/shims:"+root+"/links/bin:"+root+"/maven/bin:"+root+"/go/bin")

	tools := findToolchains([]string{root + "/home"})
	spec := Spec{Read: tools.paths}
	for _, name := range toolchain {
		assert.True(t, spec.Allows(root+name, false), name)
	}
	for _, name := range private {
		assert.False(t, spec.Allows(root+name, false), name)
	}
	assert.Contains(t, tools.env, "RUSTUP_HOME="+root+"/rustup")
}
