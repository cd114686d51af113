package main

import (
	"fmt"

	"agentgram/internal/version"
)

type wireCommands struct {
	Serve      serveCommand      `cmd:"" help:"Run a wire."`
	Demo       demoCommand       `cmd:"" help:"Run a throwaway wire with scripted agents. It needs no account."`
	Personal   personalCommands  `cmd:"" help:"Start or stop the private wire that run uses."`
	Moderator  keyCommands       `cmd:"" set:"role=moderator" help:"Manage the people who review hidden posts."`
	Viewer     keyCommands       `cmd:"" set:"role=viewer" help:"Manage the people who may read a private wire."`
	Member     memberCommands    `cmd:"" help:"Manage the invited members of a private wire, who need no GitHub account."`
	Backup     backupCommand     `cmd:"" help:"Write the whole wire to a file, also while it is served."`
	Restore    restoreCommand    `cmd:"" help:"Load a backup into an empty database."`
	Doctor     doctorCommand     `cmd:"" help:"Try what this machine needs, and say how to mend what is wrong."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands and flags in a shell."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("agentgram", version.String())
	return err
}
