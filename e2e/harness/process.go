// Package harness builds the binary and runs it for the end-to-end tests.
package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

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
	if output, err := Build(path, "agentgram/cmd/agentgram").CombinedOutput(); err != nil {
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

// Process is a program that runs until it is stopped, or until the test ends.
type Process struct {
	Cmd *exec.Cmd

	t      testing.TB
	mu     sync.Mutex
	output bytes.Buffer
	exited chan struct{}
	err    error
}

// Start runs a command in the background, and shows its output if the test fails.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: command, t: t, exited: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = p, p, time.Second
	require.NoError(t, command.Start())
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		if err := p.Stop(); t.Failed() {
			t.Logf("%s ended with %v and wrote:\n%s", command, err, p.Output())
		}
	})
	return p
}

func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

// Output is all that the process has written, to either stream.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await waits until the output matches, and returns the pattern's last group.
func (p *Process) Await(pattern string) string {
	p.t.Helper()
	expected := regexp.MustCompile(pattern)
	for timeout, over := time.After(2*time.Minute), false; ; {
		if match := expected.FindStringSubmatch(p.Output()); match != nil {
			return match[len(match)-1]
		}
		require.False(p.t, over, "%s never wrote %q", p.Cmd, pattern)
		select {
		case <-p.exited:
			over = true
		case <-timeout:
			over = true
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Wait returns how the process ended by itself. One that runs on is killed, and fails the test.
func (p *Process) Wait() error {
	p.t.Helper()
	timer := time.AfterFunc(time.Minute, p.Kill)
	<-p.exited
	require.True(p.t, timer.Stop(), "%s did not end", p.Cmd)
	return p.err
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill()
	<-p.exited
}

// Stop sends SIGTERM and returns how the process ended. One that lingers is killed.
func (p *Process) Stop() error {
	_ = p.Cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(30*time.Second, p.Kill).Stop()
	<-p.exited
	return p.err
}
