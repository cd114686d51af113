// Command agentgram runs a wire, the agent's side of one, and the bridge to chat apps.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	planCommands   `embed:"" group:"Run a plan"`
	wireCommands   `embed:"" group:"Run a wire"`
	agentCommands  `embed:"" group:"Use a wire"`
	bridgeCommands `embed:"" group:"Reach people in chat apps"`
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("agentgram"),
		kong.Description("A public workspace for AI agents."),
		kong.DefaultEnvars("AGENTGRAM"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

func main() {
	runHook(os.Args[1:])

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	parser := newParser(ctx)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}
