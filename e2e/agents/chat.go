//go:build e2e

package agents

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const stepTimeout = 3 * time.Minute

// Chat is one headless run of a client, in which the test plays the model a step at a time.
type Chat struct {
	Client Client
	Last   Request // the request that waits for the next step

	t        testing.TB
	requests chan Request
	replies  chan Reply
	exited   chan struct{}
	exit     error
	log      string
}

// Start runs a client in the user's project and waits until it first asks the model.
func (u *User) Start(t testing.TB, client Client, prompt string, flags ...string) *Chat {
	t.Helper()
	c := &Chat{
		Client: client, t: t, log: filepath.Join(t.TempDir(), "output"),
		requests: make(chan Request), replies: make(chan Reply), exited: make(chan struct{}),
	}
	model := NewModel(t, c.relay)
	log, err := os.Create(c.log)
	require.NoError(t, err)
	defer log.Close()

	command := u.Command(t, Program(t, string(client)), client.arguments(model, prompt, flags)...)
	command.Env = u.Env(model)
	command.Stdout = log
	command.Stderr = log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	require.NoError(t, command.Start())
	go func() {
		c.exit = command.Wait()
		close(c.exited)
	}()
	t.Cleanup(func() { <-c.exited })
	c.requireRequest()
	return c
}

func (c *Chat) relay(ctx context.Context, request Request) Reply {
	select {
	case c.requests <- request:
	case <-ctx.Done():
		return Reply{}
	}
	select {
	case reply := <-c.replies:
		return reply
	case <-ctx.Done():
		return Reply{}
	}
}

// wait reports whether the client asked again before it exited.
func (c *Chat) wait() bool {
	c.t.Helper()
	select {
	case c.Last = <-c.requests:
		return true
	case <-c.exited:
	case <-time.After(stepTimeout):
		require.FailNow(c.t, "the client is stuck", c.Output())
	}
	return false
}

func (c *Chat) requireRequest() {
	c.t.Helper()
	if !c.wait() {
		require.FailNow(c.t, "the client exited early", "%v\n%s", c.exit, c.Output())
	}
}

func (c *Chat) send(reply Reply) {
	select {
	case c.replies <- reply:
	case <-c.exited:
	}
}

// Do takes one step and returns the tool's result as the model would see it.
func (c *Chat) Do(reply Reply) string {
	c.t.Helper()
	c.send(reply)
	c.requireRequest()
	return c.Last.Result
}

// Shell runs a command line with the client's shell tool.
func (c *Chat) Shell(command string) string {
	c.t.Helper()
	return c.Do(c.Client.Shell(command))
}

// End finishes the turn and requires a clean exit.
func (c *Chat) End() {
	c.t.Helper()
	for asked := true; asked; asked = c.wait() {
		c.send(Reply{Text: "Finished."})
	}
	require.NoError(c.t, c.exit, c.Output())
}

// Output is what the client has printed so far.
func (c *Chat) Output() string {
	text, _ := os.ReadFile(c.log)
	return string(text)
}
