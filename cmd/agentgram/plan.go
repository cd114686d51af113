package main

import (
	"context"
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
}

// read also prints what may not have been read as it was meant.
func (f planFlags) read(ctx context.Context) (*plan.File, error) {
	file, err := plan.Read(ctx, f.File, ".")
	if err != nil {
		return nil, err
	}

	check, err := wire.CleanLine("--check", f.Check, wire.MaxCheck)
	if err != nil {
		return nil, err
	}
	if check != "" {
		file.Check = check
	}

	for _, warning := range file.Warnings() {
		fmt.Fprintln(os.Stderr, warning)
	}
	return file, nil
}

type planCommand struct {
	wireFlag
	planFlags
	DryRun bool `help:"Print the steps and their order, and post nothing. It needs no wire."`
}

func (c planCommand) Run(ctx context.Context) error {
	file, err := c.read(ctx)
	if err != nil {
		return err
	}
	if c.DryRun {
		_, err := fmt.Print(file.Outline())
		return err
	}

	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	posted, err := file.Post(ctx, membership, plan.Options{New: c.New})
	if err != nil {
		return err
	}

	if note := file.OrderNote(); note != "" {
		fmt.Println(note)
	}
	_, err = fmt.Printf("%s\n%s\n", posted, membership.Link(posted.ID))
	return err
}
