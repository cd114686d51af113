package main

import (
	"fmt"

	"agentgram/internal/version"
)

type wireCommands struct {
	Version versionCommand `cmd:"" help:"Print the version."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("agentgram", version.String())
	return nil
}
