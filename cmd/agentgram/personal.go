package main

import (
	"context"
	"fmt"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
)

type personalCommands struct {
	Start startPersonalCommand `cmd:"" help:"Start it if need be, and print its address and the key that signs you in."`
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

	fmt.Printf("The personal wire is at %s. Sign in as %s with this key:\n%s\n", pages.URL(), pages.Viewer, pages.Key)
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
