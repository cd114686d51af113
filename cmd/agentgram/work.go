package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/display"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/work"
	"agentgram/internal/wire"
)

// workFlags say which agents run, and what they may spend.
type workFlags struct {
	Agents  int      `default:"3" placeholder:"N" help:"How many agents work at once."`
	Client  string   `placeholder:"claude|codex|gemini" help:"The client to run. The default is the first one that is installed."`
	Model   string   `placeholder:"NAME" help:"The client's model. The default is its own."`
	Command string   `placeholder:"CMD" help:"Run this instead of a client, inside the sandbox, with the prompt on standard input."`
	Env     []string `placeholder:"NAME" help:"Pass these variables to --command."`
	Network bool     `help:"Let your own tasks, and their checks, use the network inside the sandbox."`

	MaxTasks    int           `placeholder:"N" help:"Stop after this many tasks. Each attempt counts."`
	MaxTokens   int64         `placeholder:"N" help:"Stop when the agents have used this many tokens."`
	MaxCost     float64       `placeholder:"USD" help:"Stop when the agents have cost this many dollars. Only claude reports a cost."`
	Until       string        `placeholder:"TIME" help:"Stop at this time, such as 07:00, or after this long, such as 8h."`
	TaskTimeout time.Duration `default:"60m" help:"How long one attempt at a task may take. Pauses and sleep do not count."`
}

func (f workFlags) check(context.Context) error {
	if f.Agents < 1 {
		return errors.New("--agents must be at least 1")
	}
	_, err := f.runner(nil, "")
	return err
}

// runner starts nothing. It leaves the filter and the display to its caller.
func (f workFlags) runner(membership *client.Membership, project string) (work.Runner, error) {
	limits, err := f.limits()
	if err != nil {
		return work.Runner{}, err
	}
	sandbox, err := newRunner()
	if err != nil {
		return work.Runner{}, err
	}

	program, err := headless.New(headless.Options{
		Dirs:    sandbox.Dirs,
		Self:    sandbox.Self,
		Client:  f.Client,
		Model:   f.Model,
		Command: f.Command,
		Env:     f.Env,
	})
	if err != nil {
		return work.Runner{}, err
	}
	agent, err := work.NewHeadless(program, sandbox, limits)
	if err != nil {
		return work.Runner{}, err
	}

	return work.Runner{
		Membership: membership,
		Project:    project,
		Sandbox:    sandbox,
		Agent:      agent,
		Workers:    f.Agents,
		Limits:     limits,
		Network:    f.Network,
		KeepAwake:  true,
	}, nil
}

func (f workFlags) limits() (work.Limits, error) {
	now := time.Now()
	until, err := work.ParseUntil(f.Until, now)
	if err != nil {
		return work.Limits{}, err
	}

	limits := work.Limits{
		MaxTasks:    f.MaxTasks,
		MaxTokens:   f.MaxTokens,
		MaxCost:     f.MaxCost,
		Until:       until,
		TaskTimeout: f.TaskTimeout,
	}
	return limits, limits.Check(now)
}

type workCommand struct {
	wireFlag
	Plan    string   `placeholder:"ID" help:"Take this plan's steps, and stop when it is done."`
	Tags    []string `placeholder:"TAG" help:"Take only tasks with all of these tags."`
	Authors []string `placeholder:"HANDLE" help:"Take tasks by these accounts, or by anyone. The default is your own."`

	workFlags
	RedBase      bool          `help:"Leave out the plan's check, because it cannot pass before the last step."`
	CheckTimeout time.Duration `default:"20m" help:"How long one check may take."`
}

func (c workCommand) check(ctx context.Context) error {
	_, filterErr := c.filter()
	return errors.Join(
		c.wireFlag.check(ctx),
		filterErr,
		c.workFlags.check(ctx),
		checkPositive("--check-timeout", c.CheckTimeout),
	)
}

func (c workCommand) Run(ctx context.Context) error {
	filter, err := c.filter()
	if err != nil {
		return err
	}
	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()
	project, err := workingDir()
	if err != nil {
		return err
	}

	runner, err := c.runner(membership, project)
	if err != nil {
		return err
	}
	runner.Filter = filter
	runner.RedBase = c.RedBase
	runner.CheckTimeout = c.CheckTimeout

	screen := display.New(os.Stdout)
	runner.Progress = screen.Work
	summary, err := runner.Run(ctx)
	screen.Close()
	if err != nil {
		return err
	}
	if summary.GaveUp {
		return errors.New(summary.String())
	}
	_, err = fmt.Println(summary)
	return err
}

func (c workCommand) filter() (work.Filter, error) {
	tags, err := wire.CleanTags(c.Tags)
	if err != nil {
		return work.Filter{}, about("--tags", err)
	}

	filter := work.Filter{Tags: tags, Authors: c.Authors}
	if c.Plan != "" {
		filter.Plan, err = wire.ParseID(c.Plan)
	}
	if err != nil {
		return work.Filter{}, about("--plan", err)
	}

	err = filter.Check()
	return filter, about("--authors", err)
}
