package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"agentgram/internal/agent/display"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/land"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// landFlags are the flags that run shares with land.
type landFlags struct {
	Branch       string        `placeholder:"NAME" help:"The branch. The default is agentgram/plan-ID."`
	Trust        []string      `placeholder:"HANDLE" help:"Check and land these accounts' results without your approval."`
	CheckTimeout time.Duration `default:"20m" help:"The time limit of each check before a result lands."`
}

func (f landFlags) check(ctx context.Context) error {
	return errors.Join(
		about("--branch", git.CheckBranchName(ctx, f.Branch)),
		follows("--trust", f.Trust, wire.CleanHandles),
		checkPositive("--check-timeout", f.CheckTimeout),
	)
}

func (f landFlags) options() land.Options {
	return land.Options{Branch: f.Branch, Trust: f.Trust, CheckTimeout: f.CheckTimeout}
}

type landCommand struct {
	wireFlag
	landFlags
	ID      string `arg:"" help:"The plan's id, or the URL of its page."`
	Follow  bool   `help:"Go on until all has landed, or nothing more can happen without you."`
	RedBase bool   `help:"Run the plan's check only once all has landed."`
	Network bool   `help:"Let the checks of your own account's results use the network."`
}

func (c landCommand) check(ctx context.Context) error {
	_, repoErr := land.OpenRepo(ctx, ".")
	return errors.Join(c.wireFlag.check(ctx), follows("<id>", c.ID, wire.ParseID), c.landFlags.check(ctx), repoErr)
}

func (c landCommand) Run(ctx context.Context) error {
	id, err := wire.ParseID(c.ID)
	if err != nil {
		return err
	}
	runner, err := newRunner()
	if err != nil {
		return err
	}
	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	lander := land.Lander{Membership: membership, Runner: runner, Project: ".", Plan: id, Options: c.options()}
	lander.Follow = c.Follow
	lander.RedBase = c.RedBase
	lander.Network = c.Network

	screen := display.New(os.Stdout)
	lander.OnEvent = screen.Land
	lander.OnPlan = screen.Plan
	summary, err := lander.Run(ctx)
	screen.Close()

	if summary.End != "" {
		fmt.Print("\n", display.Summary{Summary: summary, Personal: membership.IsPersonal()})
	}
	switch {
	case err != nil:
		return errors.New(invisible.SpellBytes(err.Error()))
	case len(summary.Needs) > 0:
		return errors.New("the plan waits for you")
	}
	return nil
}
