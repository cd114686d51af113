// Package harness builds the binary and runs it for the end-to-end tests.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

var root = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(module))), err
})

// Root is the repository's top folder.
func Root(t testing.TB) string {
	dir, err := root()
	require.NoError(t, err)
	return dir
}

// Test binaries run side by side and share one build, which go build skips when it is current.
var binary = sync.OnceValues(func() (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}

	path := filepath.Join(dir, "bin", "e2e", "agentgram")
	if raceDetector() {
		path = filepath.Join(dir, "bin", "race", "agentgram")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}

	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	output, err := Build(path, "agentgram/cmd/agentgram").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Build is go build, with the race detector if the test has it, so that nothing is compiled twice.
func Build(output, packages string) *exec.Cmd {
	return exec.Command("go", "build", fmt.Sprint("-race=", raceDetector()), "-o", output, packages)
}

// Binary is the path of agentgram.
func Binary(t testing.TB) string {
	path, err := binary()
	require.NoError(t, err)
	return path
}

// NodeTool is the path of a program that e2e/package.json installs.
func NodeTool(t testing.TB, name string) string {
	path := filepath.Join(Root(t), "e2e", "node_modules", ".bin", name)
	require.FileExists(t, path, "run npm ci in e2e")
	return path
}

// Command prepares agentgram with a home of its own and nothing else of the environment but PATH.
func Command(t testing.TB, args ...string) *exec.Cmd {
	command := exec.Command(Binary(t), args...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return command
}
