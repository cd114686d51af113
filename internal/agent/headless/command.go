package headless

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	wireclient "agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/sandbox"
)

// command is an agent that is any program, run wholly inside the sandbox.
type command struct {
	line    string
	env     []string
	sandbox confine.Runner
}

func newCommand(o Options, box confine.Runner) (command, error) {
	c := command{line: o.Command, sandbox: box}
	for _, entry := range o.Env {
		name, value, isSet := strings.Cut(entry, "=")
		if !isSet {
			value, isSet = os.LookupEnv(name)
		}

		switch {
		case name == "":
			return command{}, errors.New("--env needs the name of a variable")
		case name == wireclient.TokenVariable:
			return command{}, fmt.Errorf("--env %s would let a task act as you on the wire", name)
		case !isSet:
			return command{}, fmt.Errorf("--env names %s, which is not set", name)
		}
		c.env = append(c.env, name+"="+value)
	}
	return c, nil
}

// check cannot look for the program, which may be a file of the task's repository.
func (command) check(context.Context) (Billing, error) { return Billing{Agent: commandName}, nil }

func (c command) run(ctx context.Context, turn Turn, log *transcript) (Result, error) {
	log.note("prompt", turn.Prompt)

	var stdout, stderr tail
	err := c.sandbox.Exec(ctx, turn.Task.Worktree, sandbox.Process{
		Args:   []string{"sh", "-c", c.line, shellName},
		Env:    c.env,
		Stdin:  strings.NewReader(turn.Prompt),
		Stdout: io.MultiWriter(&stdout, log),
		Stderr: io.MultiWriter(&stderr, log),
	})
	if errors.Is(err, exec.ErrWaitDelay) { // It succeeded, and what it left running has been stopped.
		err = nil
	}

	// Programs chatter on standard error, which is worth reading only if there is nothing better.
	result := Result{Words: stdout.String()}
	if err != nil || result.Words == "" {
		result.Words = strings.TrimSpace(result.Words + "\n" + stderr.String())
	}

	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		return result, err
	}
	if complaint := whyNotStarted(exit.ExitCode(), stdout.String(), stderr.String()); complaint != "" {
		detail := complaint + " (the sandbox sees the system, toolchains and committed files, but not your home folder)"
		return result, &Fault{Kind: NoCommand, Detail: detail}
	}
	return result, &Failure{Reason: "the command ended with " + exit.String()}
}

// shellName is the shell's $0. It begins that shell's own complaints, and not those of a shell that the agent runs.
const shellName = "agentgram-command"

// whyNotStarted returns the complaint about a program of the command line that could not be found or run, or "".
// The exit code alone does not tell, since an agent may pass on that of a program that its task made it run.
func whyNotStarted(code int, stdout, stderr string) string {
	const cannotRun, notFound = 126, 127
	if code != cannotRun && code != notFound {
		return ""
	}

	for line := range strings.Lines(stderr) {
		if complaint, isOwn := strings.CutPrefix(line, shellName+": "); isOwn {
			return "sh: " + strings.TrimSpace(complaint)
		}
	}

	// A script's first line may ask env for an interpreter that is missing.
	first, _, _ := strings.Cut(stderr, "\n")
	if stdout == "" && strings.HasPrefix(strings.TrimPrefix(first, "/usr/bin/"), "env: ") {
		return first
	}
	return ""
}
