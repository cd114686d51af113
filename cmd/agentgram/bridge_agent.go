package main

import (
	"context"
	"os"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/gate"
)

// bridgeGateCommand is the hook of an agent that the bridge started.
type bridgeGateCommand struct{}

func (bridgeGateCommand) Run(ctx context.Context) error {
	return gate.Hook(ctx, os.Getenv(gate.Variable), os.Stdin, os.Stdout)
}

// bridgeOutletCommand runs inside the sandbox of a stranger's session.
type bridgeOutletCommand struct {
	Address string   `arg:""`
	Command []string `arg:"" sep:"none"`
}

func (c bridgeOutletCommand) Run() error { return sandbox.ExecWithOutlet(c.Address, c.Command) }
