package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/syntax"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/display"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/land"
	"agentgram/internal/agent/personal"
	"agentgram/internal/agent/run"
	"agentgram/internal/text/invisible"
)

type runCommand struct {
	planFlags
	Prepare string `placeholder:"CMD" help:"A command that fetches dependencies in each new worktree, outside the sandbox, such as 'npm ci'. It is remembered."`
	RedBase bool   `help:"The check cannot pass before the last step, so run it only at the end."`
	Wait    bool   `help:"Stay when the plan needs you, and go on once you have answered."`

	// No variable sets this: a plan and its patches must not go to a shared wire by accident.
	Wire string `env:"-" placeholder:"URL" help:"Use this wire, to which the repository must be offered. The default is your personal wire."`

	workFlags
	landFlags
}

func (c *runCommand) check(ctx context.Context) error {
	return errors.Join(c.planFlags.check(ctx), checkWire(c.Wire), c.workFlags.check(ctx), c.landFlags.check(ctx))
}

func (c *runCommand) Run(ctx context.Context, command *kong.Context) error {
	if _, err := git.Check(ctx); err != nil {
		return err
	}
	if _, hasCommit := (git.Repo{Dir: c.file.Project}).Commit(ctx, "HEAD"); c.file.Project == "" || !hasCommit {
		return usageError{errors.New("a plan starts from a commit: run this in a git repository that has one")}
	}
	c.warn()

	summary, err := c.run(ctx)
	if err != nil {
		return errors.New(invisible.SpellBytes(err.Error()))
	}

	summary.Again = c.again(command.Args)
	fmt.Print("\n", summary)
	if !summary.Done {
		command.Exit(1) // the summary has said why, and the branch stays the last line
	}
	return nil
}

func (c *runCommand) run(ctx context.Context) (display.Summary, error) {
	membership, err := c.open()
	if err != nil {
		return display.Summary{}, err
	}
	defer membership.Close()

	r := run.Run{File: c.file, Membership: membership, New: c.New, Prepare: strings.TrimSpace(c.Prepare)}
	r.Lander, err = c.lander(membership, c.file.Project)
	if err != nil {
		return display.Summary{}, err
	}
	r.Workers, err = c.runner(membership, c.file.Project)
	if err != nil {
		return display.Summary{}, err
	}
	r.Workers.RedBase = c.RedBase
	r.Workers.CheckTimeout = c.CheckTimeout

	r.Display = display.New(os.Stdout)
	defer r.Display.Close()
	return r.Do(ctx)
}

// open does not start the personal wire, so that a missing agent is noticed first.
func (c *runCommand) open() (*client.Membership, error) {
	if name := cmp.Or(strings.TrimSpace(c.Wire), personal.Name); name != personal.Name {
		return wireFlag{Wire: name}.openJoined()
	}

	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	return client.Open(dirs, personal.Name)
}

func (c *runCommand) lander(membership *client.Membership, project string) (land.Lander, error) {
	sandbox, err := newRunner()

	lander := land.Lander{Membership: membership, Runner: sandbox, Project: project, Options: c.options()}
	lander.Wait = c.Wait
	lander.RedBase = c.RedBase
	lander.Network = c.Network
	return lander, err
}

// again is the command that resumes this run.
func (c *runCommand) again(args []string) string {
	const described = "the same command again, without --new"

	// A value after --env may be a secret, and a summary may go to a log.
	if slices.ContainsFunc(c.Env, func(variable string) bool { return strings.Contains(variable, "=") }) {
		return described
	}

	words := []string{"agentgram"}
	for _, arg := range args {
		word, err := syntax.Quote(arg, syntax.LangBash)
		if err != nil {
			return described
		}
		if arg != "--new" && !strings.HasPrefix(arg, "--new=") {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
