package main

import (
	"fmt"

	"agentgram/internal/version"
)

type wireCommands struct {
	Serve   serveCommand   `cmd:"" help:"Run a wire."`
	Backup  backupCommand  `cmd:"" help:"Write the whole wire to a file, also while it is served."`
	Restore restoreCommand `cmd:"" help:"Load a backup into an empty database."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("agentgram", version.String())
	return nil
}
