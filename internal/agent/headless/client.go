package headless

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	wireclient "agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/setup"
)

// dialect is how one of the clients is started and read.
type dialect interface {
	// login asks the client how it would pay, without calling its model.
	login(ctx context.Context, program string) (Billing, error)
	invocation(l launch) (invocation, error)
	// read adds a line of the client's output to the report. It ignores a line that it does not know.
	read(line []byte, r *report)
	// stopSignal is the one after which the client can best be resumed.
	stopSignal() syscall.Signal
}

// launch is what a client is to be started for.
type launch struct {
	self     string
	worktree string
	// private is a folder for this task's client, which the task cannot write.
	private string
	hooks   map[string][]setup.HookGroup
	// briefing is for a client to which the hook does not give it.
	briefing string
	prompt   string
	resume   string
	model    string
	maxCost  float64
	// trial means that the conversation is not worth keeping.
	trial bool
}

// invocation is a launch in one client's terms.
type invocation struct {
	args  []string
	env   []string // added to our own
	dir   string
	stdin string
}

// client is an agent that is one of the installed clients, under the guard.
type client struct {
	Options
	dialect    dialect
	npmPackage string

	mu        sync.Mutex
	runsHooks bool // a trial has shown it
}

func newClient(o Options) (*client, error) {
	c := &client{Options: o}
	switch guard.Client(o.Client) {
	case guard.Claude:
		c.dialect = claude{}
		c.npmPackage = "@anthropic-ai/claude-code"
	case guard.Codex:
		c.dialect = codex{}
		c.npmPackage = "@openai/codex"
	case guard.Gemini:
		c.dialect = gemini{}
		c.npmPackage = "@google/gemini-cli"
	default:
		return nil, fmt.Errorf("--client %q is none of claude, codex and gemini", o.Client)
	}
	return c, nil
}

func firstInstalled() string {
	for _, name := range guard.Clients() {
		if _, err := exec.LookPath(string(name)); err == nil {
			return string(name)
		}
	}
	return string(guard.Claude)
}

func (c *client) find() (string, error) {
	path, err := exec.LookPath(c.Client)
	if err != nil {
		detail := fmt.Sprintf("%s is not on PATH. Install it with `npm install -g %s` and log in to it, "+
			"or choose another agent with --client or --command", c.Client, c.npmPackage)
		return "", &Fault{Kind: NotInstalled, Detail: detail}
	}
	return filepath.Abs(path)
}

func (c *client) check(ctx context.Context) (Billing, error) {
	program, err := c.find()
	if err != nil {
		return Billing{}, err
	}
	billing, err := c.dialect.login(ctx, program)
	if err != nil {
		return Billing{}, err
	}
	billing.Agent = c.Client
	return billing, c.requireHooks(ctx)
}

// launch has what all launches share.
func (c *client) launch(worktree, private string) (launch, error) {
	hooks, err := setup.Setup{Client: guard.Client(c.Client), Program: c.Self}.GuardHooks()
	l := launch{self: c.Self, worktree: worktree, private: private, hooks: hooks, model: c.Model}
	return l, errors.Join(err, os.MkdirAll(private, 0o700))
}

// command prepares the client's process, with more variables for its hooks.
func (c *client) command(ctx context.Context, l launch, env ...string) (*exec.Cmd, error) {
	program, err := c.find()
	if err != nil {
		return nil, err
	}
	in, err := c.dialect.invocation(l)
	if err != nil {
		return nil, err
	}
	if c.Dirs.Config == c.Dirs.State {
		env = append(env, home.Variable+"="+c.Dirs.State)
	}

	command := exec.CommandContext(ctx, program, in.args...)
	command.Dir = in.dir
	command.Env = slices.Concat(environment(), in.env, env, []string{"PWD=" + in.dir})
	command.Stdin = strings.NewReader(in.stdin)
	return command, nil
}

// environment is our own, in which a client finds its login, less the wire's token.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, wireclient.TokenVariable+"=")
	})
}

// askClient runs a subcommand of a client that only prints something.
func askClient(ctx context.Context, program string, env []string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	var out, errOut tail
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/"
	command.Env = append(environment(), env...)
	command.Stdout = &out
	command.Stderr = &errOut
	err = runTethered(command, syscall.SIGKILL)
	return out.String(), errOut.String(), err
}
