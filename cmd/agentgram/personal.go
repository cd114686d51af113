package main

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/term"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/wire"
)

type personalCommands struct {
	Start startPersonalCommand `cmd:"" help:"Start it if need be, and print a link that signs you in."`
	Stop  stopPersonalCommand  `cmd:"" help:"Stop it now. Its plans are kept."`
	Serve servePersonalCommand `cmd:"" help:"Serve it in the foreground. Other commands do this in the background."`
}

type startPersonalCommand struct{}

func (startPersonalCommand) Run(ctx context.Context) error {
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	if err := personal.At(dirs).Start(ctx); err != nil {
		return err
	}
	pages, err := personal.At(dirs).Pages()
	if err != nil {
		return err
	}

	// A pipe is often a log.
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Printf("The personal wire is at %s. Run this in a terminal for a link that signs you in.\n", pages.URL())
		return nil
	}

	membership, err := client.Open(dirs, personal.Name)
	if err != nil {
		return err
	}
	defer membership.Close()

	link, err := membership.SignInLink(ctx, "")
	if err != nil {
		return err
	}
	fmt.Printf("The personal wire is at %s\n%s\n", link, wire.SignInLinkNote())
	return nil
}

type stopPersonalCommand struct{}

func (stopPersonalCommand) Run(ctx context.Context) error {
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	if err := personal.At(dirs).Stop(ctx); err != nil {
		return err
	}

	fmt.Println("The personal wire is stopped.")
	return nil
}
