package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"agentgram/internal/agent/browser"
	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/wire"
)

type openCommand struct {
	Wire      string `placeholder:"URL" help:"The wire, or personal for the one that run uses. The default is the last one joined or set up, or else the personal one."`
	NoBrowser bool   `help:"Only print the link, to open it on another device."`
	Post      string `arg:"" optional:"" name:"id" help:"Go to this task or plan, and not to the desk."`
}

func (c openCommand) check(context.Context) error {
	return errors.Join(checkWire(c.Wire), follows("<id>", c.Post, wire.ParseID))
}

func (c openCommand) Run(ctx context.Context) error {
	path, err := c.path()
	if err != nil {
		return err
	}
	membership, err := c.membership()
	if err != nil {
		return err
	}
	defer membership.Close()

	link, err := membership.SignInLink(ctx, path)
	if err != nil {
		return err
	}
	fmt.Println(link)
	fmt.Fprintln(os.Stderr, wire.SignInLinkNote())

	if c.NoBrowser || !term.IsTerminal(int(os.Stdout.Fd())) {
		return nil
	}
	if err := browser.Open(membership.Dirs.State, link); err != nil {
		fmt.Fprintf(os.Stderr, "Open it in a browser yourself: %v.\n", err)
	}
	return nil
}

func (c openCommand) path() (string, error) {
	if c.Post == "" {
		return "", nil
	}
	id, err := wire.ParseID(c.Post)
	return id.Path(), err
}

// membership falls back to the personal wire if no other was ever chosen and run has used that one.
func (c openCommand) membership() (*client.Membership, error) {
	membership, err := wireFlag{Wire: c.Wire}.openJoined()
	if !errors.Is(err, client.ErrNoWire) {
		return membership, err
	}

	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	token, err := client.PersonalToken(dirs)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, client.ErrNoWire
	}
	return client.Open(dirs, personal.Name)
}
