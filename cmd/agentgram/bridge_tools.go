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

	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/simulate"
	"agentgram/internal/bridge/tools"
	"agentgram/internal/protocol"
)

type bridgeCallCommand struct {
	Tool string `arg:"" help:"The tool, such as agent_list."`
	toolWords
}

func (c *bridgeCallCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	conn, err := remote.Find(paths.RuntimeFile)
	if err != nil {
		return err
	}
	defer conn.Close()

	var stdin io.Reader = os.Stdin
	if word, _ := c.fromInput(); asksForSecret(word) && term.IsTerminal(int(os.Stdin.Fd())) {
		secret, err := readSecret(ctx, strings.TrimSuffix(word, "=-")+" (it stays hidden): ")
		if err != nil {
			return err
		}
		stdin = strings.NewReader(secret)
	}
	if err := c.readInput(stdin); err != nil {
		return err
	}

	// The bridge runs somewhere else, and cwd=. means here.
	if dir := c.values["cwd"]; dir != "" {
		c.values["cwd"], _ = filepath.Abs(dir)
	}
	return plainly(conn.CallWords(ctx, c.Tool, c.values, os.Stdout))
}

// call runs a tool of the running bridge.
func (c *bridgeCommand) call(ctx context.Context, tool string, arguments, result any) error {
	return plainly(remote.Call(ctx, c.RuntimeFile, tool, arguments, result))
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
	catalog, err := bridgeCatalog(ctx, paths.RuntimeFile)
	if err != nil {
		return err
	}
	return remote.Connect(ctx, &sdk.StdioTransport{}, catalog, paths.RuntimeFile, project)
}

// bridgeCatalog needs no running bridge for the owner's tools. A session asks its bridge for its own.
func bridgeCatalog(ctx context.Context, runtimeFile string) (protocol.Catalog, error) {
	if !remote.InSession() {
		return tools.Catalog(ctx)
	}

	conn, err := remote.Find(runtimeFile)
	if err != nil {
		return protocol.Catalog{}, err
	}
	defer conn.Close()
	return conn.Catalog(ctx)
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
	Token     string `env:"TOKEN,AGENTGRAM_TOKEN" help:"The bearer token. The default is a random one."`
	Port      int    `env:"PORT,AGENTGRAM_PORT" help:"The port on loopback. The default is a free one."`
}

func (c bridgeSimulateCommand) check(context.Context) error {
	return follows("--port", fmt.Sprint("127.0.0.1:", c.Port), listenAddress)
}

func (c bridgeSimulateCommand) Run(ctx context.Context) error {
	return plainly(simulate.Simulation(c).Run(ctx, os.Stdout))
}
