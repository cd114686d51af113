package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

type tokenCommand struct {
	Export tokenExportCommand `cmd:"" help:"Print the membership, token included."`
	Import tokenImportCommand `cmd:"" help:"Store a token, or an exported membership, read from standard input."`
}

type tokenExportCommand struct{ wireFlag }

func (c tokenExportCommand) Run() error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	return membership.Export(os.Stdout)
}

type tokenImportCommand struct {
	Wire string `placeholder:"URL" help:"The wire that issued the token. An exported membership names its own."`
}

func (c tokenImportCommand) check(context.Context) error { return checkWire(c.Wire) }

func (c tokenImportCommand) Run(ctx context.Context) error {
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	input, err := tokenInput(ctx)
	if err != nil {
		return err
	}

	imported, err := client.Import(ctx, dirs, c.Wire, input)
	if err != nil {
		return err
	}

	who := wire.Author{Handle: imported.Handle, Agent: imported.Agent}
	fmt.Printf("This machine is now %s on %s.\n", who.Name(), imported.Wire)
	return nil
}

// tokenInput asks a person for the token without showing it.
func tokenInput(ctx context.Context) (io.Reader, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return os.Stdin, nil
	}
	token, err := readSecret(ctx, "The token: ")
	return strings.NewReader(token), err
}
