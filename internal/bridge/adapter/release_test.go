package adapter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/adapter"
)

const claudePackage = "@agentclientprotocol/claude-agent-acp"

// machine has stand-ins for Node and npm on its PATH.
type machine struct {
	t   *testing.T
	bin string
	// installDir is where the bridge installs releases.
	installDir string
}

func newMachine(t *testing.T, nodeVersion string) machine {
	m := machine{t: t, bin: t.TempDir(), installDir: t.TempDir()}
	t.Setenv("PATH", m.bin+":/usr/bin:/bin")
	m.script(filepath.Join(m.bin, "node"), "echo "+nodeVersion+` "$0"`)
	m.script(filepath.Join(m.bin, "npm"), "echo npm error code ENOTFOUND; exit 1")
	return m
}

func (m machine) script(path, text string) {
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(m.t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700))
}

// unpack lays out a version of Claude's adapter as npm does, and returns its node_modules.
func (m machine) unpack(version string) string {
	modules := filepath.Join(m.t.TempDir(), "node_modules")
	m.script(filepath.Join(modules, claudePackage, "index.js"), "")

	manifest := fmt.Appendf(nil, `{"name": %q, "version": %q}`, claudePackage, version)
	require.NoError(m.t, os.WriteFile(filepath.Join(modules, claudePackage, "package.json"), manifest, 0o600))
	require.NoError(m.t, os.Mkdir(filepath.Join(modules, ".bin"), 0o700))
	link := filepath.Join(modules, ".bin", "claude-agent-acp")
	require.NoError(m.t, os.Symlink("../"+claudePackage+"/index.js", link))
	return modules
}

func (m machine) putOnPath(version string) {
	m.t.Setenv("PATH", filepath.Join(m.unpack(version), ".bin")+":"+os.Getenv("PATH"))
}

// program returns the script that the adapter claude-code would run.
func (m machine) program() (string, error) {
	claude, err := adapter.Set{}.Find(adapter.ClaudeCode)
	require.NoError(m.t, err)

	launch, err := claude.Launch(m.t.Context(), adapter.Options{InstallDir: m.installDir})
	if err != nil {
		return "", err
	}
	launch.Close()
	return launch.Command.Args[1], nil
}

func TestAnOldNodeIsRefusedWithWhatToInstall(t *testing.T) {
	m := newMachine(t, "v20.20.2")
	m.putOnPath("0.117.1")

	_, err := m.program()
	assert.ErrorContains(t, err, "does not run on Node v20.20.2; install Node 22 or later")
}

func TestThePinnedVersionOnPathIsUsed(t *testing.T) {
	m := newMachine(t, "v22.1.0")
	m.putOnPath("0.117.1")

	program, err := m.program()
	require.NoError(t, err)
	assert.FileExists(t, program)
}

func TestAnotherVersionIsNeverRun(t *testing.T) {
	for _, version := range []string{"0.49.0", "0.118.0"} {
		m := newMachine(t, "v22.1.0")
		m.putOnPath(version)

		_, err := m.program()
		assert.ErrorContains(t, err, "ENOTFOUND")
		assert.ErrorContains(t, err, "npm install -g "+claudePackage+"@0.117.1")
	}
}

func TestThePinnedVersionIsInstalledOnce(t *testing.T) {
	m := newMachine(t, "v24.0.0")
	m.putOnPath("0.49.0")
	// The stand-in works only once, and only for the exact version.
	install := fmt.Sprintf(`case "$*" in *" %s@0.117.1") mv '%s' "$3";; esac`, claudePackage, m.unpack("0.117.1"))
	m.script(filepath.Join(m.bin, "npm"), install)

	for range 2 {
		program, err := m.program()
		require.NoError(t, err)
		assert.Contains(t, program, "/claude-agent-acp-0.117.1/node_modules/")
	}
}
