package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/term"

	"agentgram/internal/bridge"
	"agentgram/internal/bridge/importer"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/simulate"
	"agentgram/internal/bridge/tools"
	"agentgram/internal/protocol"
)

type bridgeCallCommand struct {
	Tool      string   `arg:"" help:"The tool, such as agent_list."`
	Arguments []string `arg:"" optional:"" sep:"none" name:"name=value" help:"Its arguments. A value of @FILE is that file's text, and - is standard input."`
}

func (c bridgeCallCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	conn, err := remote.Find(paths.RuntimeFile)
	if err != nil {
		return err
	}
	defer conn.Close()
	var stdin io.Reader = os.Stdin
	for i, word := range c.Arguments {
		if asksForSecret(word) && term.IsTerminal(int(os.Stdin.Fd())) {
			secret, err := readSecret(ctx, strings.TrimSuffix(word, "=-")+" (it stays hidden): ")
			if err != nil {
				return err
			}
			stdin = strings.NewReader(secret)
		}
		// The bridge runs somewhere else, and cwd=. means here.
		if dir, ok := strings.CutPrefix(word, "cwd="); ok && dir != "" {
			dir, _ = filepath.Abs(dir)
			c.Arguments[i] = "cwd=" + dir
		}
	}
	return plainly(conn.CallWords(ctx, c.Tool, c.Arguments, stdin, os.Stdout))
}

// plainly puts a refusal of the bridge's into words, without its JSON.
func plainly(err error) error {
	if refusal, ok := errors.AsType[*protocol.Refusal](err); ok {
		return errors.New(remote.Reason(refusal))
	}
	return err
}

type bridgeConnectCommand struct{}

func (bridgeConnectCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	project, err := workingDir()
	if err != nil {
		return err
	}
	list := tools.Catalog
	if conn, _ := remote.Find(paths.RuntimeFile); remote.InSession() {
		defer conn.Close()
		list = conn.Catalog
	}
	catalog, err := list(ctx)
	if err != nil {
		return err
	}
	return remote.Connect(ctx, &sdk.StdioTransport{}, catalog, paths.RuntimeFile, project)
}

type bridgeHookCommand struct{}

func (bridgeHookCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	wake, err := remote.Hook{RuntimeFile: paths.RuntimeFile, Stdout: os.Stdout, Stderr: os.Stderr}.Run(ctx, os.Stdin)
	if wake {
		os.Exit(remote.ExitWake)
	}
	return err
}

type bridgeSimulateCommand struct {
	Alias     string `default:"agentpush" env:"ALIAS,AGENTGRAM_ALIAS" help:"The account that receives the message."`
	Source    string `default:"whatsapp" env:"SOURCE,AGENTGRAM_SOURCE" help:"Its channel."`
	Contact   string `default:"+15550001111" env:"CONTACT,CONTACT_REF,AGENTGRAM_CONTACT" help:"Its sender."`
	Text      string `default:"Hello from the simulator" env:"TEXT,AGENTGRAM_TEXT" help:"Its text."`
	SessionID string `default:"simulated-session" env:"SESSION_ID,AGENTGRAM_SESSION_ID" help:"The stand-in session."`
	Token     string `env:"TOKEN,AGENTGRAM_TOKEN" help:"The bearer token (default: a random one)."`
	Port      int    `env:"PORT,AGENTGRAM_PORT" help:"The port on loopback (default: a free one)."`
}

func (c bridgeSimulateCommand) Run(ctx context.Context) error {
	return plainly(simulate.Simulation(c).Run(ctx, os.Stdout))
}

type bridgeImportCommand struct {
	Dir string `arg:"" optional:"" type:"path" help:"agentproto's folder (default: ~/.agentproto). Nothing in it is changed."`
}

func (c bridgeImportCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	if c.Dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		c.Dir = filepath.Join(user, ".agentproto")
	}
	var report importer.Report
	err := remote.Call(ctx, paths.RuntimeFile, "agentproto_import", tools.AgentprotoArgs{Dir: c.Dir}, &report)
	if errors.Is(err, remote.ErrNotRunning) {
		report, err = bridge.TakeOver(bridge.Config{StateDir: paths.StateDir}, c.Dir)
	}
	if err != nil {
		return plainly(err)
	}
	fmt.Printf("Taken over from %s:\n  endpoints   %d\n  bot tokens  %d\n  imports     %d\n  cursors     %d\n  bindings    %d\n",
		c.Dir, report.Endpoints, report.BotTokens, report.Imports, report.Cursors, report.Bindings)
	for _, skipped := range report.Skipped {
		fmt.Println("Skipped", skipped)
	}
	if report.Bindings > 0 {
		fmt.Println("The bindings name agentproto's sessions. Their messages wait for inbound_next; binding_set moves a contact to a session of this bridge.")
	}
	if report.Cursors > 0 {
		fmt.Println("agentproto does not save its watchers. Start each with inbound_watcher_start, and it goes on from its cursor.")
	}
	return nil
}
