package headless

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
)

// startTimeout is how long a client may take to start on a busy machine.
const startTimeout = 2 * time.Minute

// trialPrompt reaches a model only through a client that runs no hooks.
const trialPrompt = "Reply with OK, and use no tool."

// requireHooks keeps every task from a client that has not shown that it runs the hooks that it is given. A client
// skips them in silence, such as for an administrator's policy, and by its first event a tool may be running.
func (c *client) requireHooks(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.runsHooks {
		return nil
	}
	err := c.tryHooks(ctx)
	c.runsHooks = err == nil
	return err
}

// distrustHooks has the next turn wait for another trial.
func (c *client) distrustHooks() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runsHooks = false
}

// tryHooks starts the client as for a task, in an empty folder. Its first hook leaves a mark and then holds it up
// until it is stopped, so that the model is never called.
func (c *client) tryHooks(ctx context.Context) error {
	dir := filepath.Join(c.Dirs.State, "trial")
	unlock, err := home.Lock(dir)
	if err != nil {
		return err
	}
	defer unlock()

	l, err := c.launch(dir, dir)
	if err != nil {
		return err
	}
	mark := filepath.Join(dir, "hook-ran")
	if err := os.RemoveAll(mark); err != nil { // A crash may have left it.
		return err
	}
	defer os.Remove(mark)
	l.hooks["SessionStart"][0].Hooks[0].Command = holdUpCommand(mark)
	l.prompt = trialPrompt
	l.trial = true

	ctx, stop := context.WithTimeout(ctx, startTimeout)
	defer stop()
	command, err := c.command(ctx, l)
	if err != nil {
		return err
	}

	var r report
	var stderr tail
	command.Stderr = &stderr
	command.Stdout = &lineWriter{each: func(line []byte) {
		c.dialect.read(line, &r)
		if r.pastHook {
			kill(command)
		}
	}}

	exited := make(chan error)
	go func() { exited <- runTethered(command, syscall.SIGTERM) }()
	exit := awaitExit(exited, mark, stop)

	switch {
	case exists(mark):
		return nil
	case r.pastHook && r.problem == "":
		return c.unguarded()
	}
	return c.didNotStart(&r, stderr.String(), exit)
}

// holdUpCommand is a hook that lasts as long as its mark does, or for a few minutes. A client may start it in a
// process group of its own.
func holdUpCommand(mark string) string {
	const script = `: > MARK; n=0; while [ -e MARK ] && [ $n -lt 600 ]; do sleep 0.2; n=$((n+1)); done`
	return strings.ReplaceAll(script, "MARK", guard.Quote(mark))
}

// awaitExit stops the client once the mark is there.
func awaitExit(exited <-chan error, mark string, stop func()) error {
	for {
		select {
		case err := <-exited:
			return err
		case <-time.After(50 * time.Millisecond):
		}
		if exists(mark) {
			stop()
		}
	}
}

func (c *client) unguarded() *Fault {
	return &Fault{Kind: Unguarded, Detail: c.Client + " did not run the guard's hook, so it gets no task. " +
		"Update it, and see that no administrator's policy switches hooks off"}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}
