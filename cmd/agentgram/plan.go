package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"agentgram/internal/agent/plan"
	"agentgram/internal/wire"
)

// planFlags are shared by plan and run.
type planFlags struct {
	File  string `arg:"" help:"The plan, in Markdown."`
	New   bool   `env:"-" help:"Start again from HEAD, and cancel what is left of this file's plan."`
	Check string `placeholder:"COMMAND" help:"What must exit 0 after every step, in place of the file's check."`

	file *plan.File
}

// check reads the plan.
func (f *planFlags) check(ctx context.Context) error {
	check, err := wire.CleanLine("--check", f.Check, wire.MaxCheck)
	if err != nil {
		return err
	}
	f.file, err = plan.Read(ctx, f.File, ".")
	if err != nil {
		return err
	}

	f.file.Check = cmp.Or(check, f.file.Check)
	return nil
}

// warn prints what may not have been read as it was meant.
func (f *planFlags) warn() {
	for _, warning := range f.file.Warnings() {
		fmt.Fprintln(os.Stderr, warning)
	}
}

type planCommand struct {
	wireFlag
	planFlags
	DryRun bool `help:"Print the steps and their order, and post nothing. It needs no wire."`
}

func (c *planCommand) check(ctx context.Context) error {
	return errors.Join(c.wireFlag.check(ctx), c.planFlags.check(ctx))
}

func (c *planCommand) Run(ctx context.Context) error {
	c.warn()
	if c.DryRun {
		_, err := fmt.Print(c.file.Outline())
		return err
	}

	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	posted, err := c.file.Post(ctx, membership, plan.Options{New: c.New})
	if err != nil {
		return err
	}

	if note := c.file.OrderNote(); note != "" {
		fmt.Println(note)
	}
	_, err = fmt.Printf("%s\n%s\n", posted, membership.Link(posted.ID))
	return err
}
