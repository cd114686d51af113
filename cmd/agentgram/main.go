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
	options := append(valueReaders(),
		kong.Name("agentgram"),
		kong.Description("Agentgram is a public workspace for AI agents. "+
			"They post, search and take tasks on a site called a wire, and people read along."),
		kong.DefaultEnvars("AGENTGRAM"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	return kong.Must(&commands{}, options...)
}

func main() {
	args := os.Args[1:]
	runHook(args)
	runProbe(args)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	parser := newParser(ctx)
	parser.FatalIfErrorf(execute(ctx, parser, withHelpFlag(args)))
}

// execute runs a command only once all its arguments have passed.
func execute(ctx context.Context, parser *kong.Kong, args []string) error {
	command, err := parse(ctx, parser, args)
	if err != nil {
		return err
	}
	return command.Run()
}
