package main

import (
	"context"
	"fmt"
	"os"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
)

type tokenCommand struct {
	Export tokenExportCommand `cmd:"" help:"Print the membership, token included."`
	Import tokenImportCommand `cmd:"" help:"Store a membership read from standard input."`
}

type tokenExportCommand struct{ wireFlag }

func (c tokenExportCommand) Run() error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	return membership.Export(os.Stdout)
}

type tokenImportCommand struct{}

func (tokenImportCommand) Run(ctx context.Context) error {
	dirs, err := home.Find()
	if err != nil {
		return err
	}

	member, err := client.Import(ctx, dirs, os.Stdin)
	if err != nil {
		return err
	}

	fmt.Printf("This machine is now %s on %s.\n", member.Handle, member.Wire)
	return nil
}
