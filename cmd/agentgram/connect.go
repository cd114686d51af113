package main

import (
	"context"
	"os"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/connect"
)

type connectCommand struct {
	wireFlag
	Unguarded bool `help:"Claim tasks even when no guard hook is running. A task then has all that the agent has."`
}

func (c connectCommand) Run(ctx context.Context) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	defer w.Close()
	runner, err := newRunner()
	if err != nil {
		return err
	}
	project, err := workingDir()
	if err != nil {
		return err
	}
	server := &connect.Server{Wire: w, Sandbox: runner, Project: project, Unguarded: c.Unguarded}
	return server.Run(ctx, &sdk.StdioTransport{})
}

// workingDir is the real path of the current folder.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
