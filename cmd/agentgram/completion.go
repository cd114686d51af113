package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type completionCommand struct {
	Shell string   `arg:"" enum:"bash,zsh,fish" help:"The shell: bash, zsh or fish."`
	Words []string `arg:"" optional:"" passthrough:"" help:"Given by the shell when it asks for completions."`
}

// Each script calls this command back with the line so far in COMP_LINE, so it never goes out of date.
const (
	bashCompletion = "complete -o default -C 'agentgram completion bash --' agentgram\n"
	zshCompletion  = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion
	fishCompletion = "complete -c agentgram -a '(COMP_LINE=(commandline -cp) agentgram completion fish)'\n"
)

func (c completionCommand) Run(command *kong.Context) error {
	kongplete.Complete(command.Kong) // If the shell is asking for completions, this prints them and exits.

	scripts := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
	_, err := fmt.Print(scripts[c.Shell])
	return err
}
