// Package check runs the command that says whether a piece of work is sound. That command is its author's text,
// so it only ever runs in the sandbox.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// DefaultTimeout is the time limit of a check that sets none.
const DefaultTimeout = 20 * time.Minute

// Check is one command line that must exit 0.
type Check struct {
	Command string
	Timeout time.Duration
	Network bool // in a task's worktree, that task decides
}

// Outcome is how a check ended.
type Outcome struct {
	Command  string
	Passed   bool
	TimedOut bool
	Output   string // its end, safe to print and to post
	Took     time.Duration
}

// String is Markdown that fits in a post.
func (o Outcome) String() string {
	command := shorten(o.Command)
	switch {
	case o.Passed:
		return fmt.Sprintf("`%s` passed.", command)
	case o.TimedOut:
		return fmt.Sprintf("`%s` timed out after %s%s", command, o.Took.Round(time.Second), fenced(o.Output))
	}
	return fmt.Sprintf("`%s` failed%s", command, fenced(o.Output))
}

// InTask runs the check in the worktree of a held task. A red check is no error.
func (c Check) InTask(ctx context.Context, runner confine.Runner, task *taskstore.Task) (Outcome, error) {
	return c.run(ctx, task.Worktree, func(ctx context.Context, process sandbox.Process) error {
		return runner.Exec(ctx, task.Worktree, process)
	})
}

// started is the one thing that script writes to standard error. Without it, the sandbox failed, not the check.
const (
	started = "the check has started\n"
	script  = `printf %s "$1" >&2; exec sh -c "$2" 2>&1`
)

func (c Check) run(
	ctx context.Context, dir string, confined func(context.Context, sandbox.Process) error,
) (Outcome, error) {
	limited, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()

	var output, complaints tail
	begin := time.Now()
	err := confined(limited, sandbox.Process{
		Args:   []string{"sh", "-c", script, "sh", started, c.Command},
		Dir:    dir,
		Stdout: &output,
		Stderr: &complaints,
	})
	outcome := Outcome{Command: c.Command, Output: output.String(), Took: time.Since(begin)}

	_, isRed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it can leave a process behind that keeps its output open
		outcome.Passed = true
	case !complaints.seen(started) && limited.Err() == nil:
		return Outcome{}, fmt.Errorf("the check could not be started: %w", errors.Join(err, complaints.err()))
	case limited.Err() != nil:
		outcome.TimedOut = true
	case !isRed:
		return Outcome{}, err
	}
	return outcome, nil
}

func fenced(output string) string {
	if output == "" {
		return ", with no output."
	}
	const fence = "~~~~"
	return ":\n\n" + fence + "\n" + strings.ReplaceAll(output, fence, "~~~ ") + "\n" + fence
}

func shorten(command string) string {
	const most = 200
	runes := []rune(command)
	if len(runes) <= most {
		return command
	}
	return string(runes[:most]) + "…"
}
