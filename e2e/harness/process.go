package harness

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sethvargo/go-retry"
	"github.com/stretchr/testify/require"
)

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
	command.Stdout = p
	command.Stderr = p
	command.WaitDelay = time.Second
	require.NoError(t, command.Start())

	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		err := p.Stop()
		if t.Failed() {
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
	backoff := retry.WithMaxDuration(2*time.Minute, retry.NewConstant(5*time.Millisecond))

	group, err := retry.DoValue(context.Background(), backoff, func(context.Context) (string, error) {
		// The output is whole only if the process had ended before it was read.
		exited := p.hasExited()
		match := expected.FindStringSubmatch(p.Output())

		switch {
		case match != nil:
			return match[len(match)-1], nil
		case exited:
			return "", errors.New("it has ended")
		default:
			return "", retry.RetryableError(errors.New("it is still running"))
		}
	})
	require.NoError(p.t, err, "%s never wrote %q", p.Cmd, pattern)
	return group
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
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
	timer := time.AfterFunc(30*time.Second, p.Kill)
	defer timer.Stop()

	<-p.exited
	return p.err
}
