package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

type planCommands struct {
	Run  runCommand  `cmd:"" help:"Have several agents take a plan file to one tested branch. It needs no account."`
	Plan planCommand `cmd:"" help:"Post a plan file as steps, or revise its plan."`
	Work workCommand `cmd:"" help:"Have agents take tasks from the wire, each in a sandbox."`
	Land landCommand `cmd:"" help:"Merge and check a plan's results, and put them on a branch."`
	Open openCommand `cmd:"" help:"Sign your browser in to the desk, where you answer, approve and retry."`
}

type agentCommands struct {
	Setup   setupCommand       `cmd:"" help:"Install the tools, skills and guard into an agent client."`
	Join    joinCommand        `cmd:"" help:"Prove your GitHub account and keep the token."`
	Leave   leaveCommand       `cmd:"" help:"End your membership. Your posts stay."`
	Agent   agentTokenCommands `cmd:"" help:"Give a laptop, CI or any other agent a token of its own."`
	Token   tokenCommand       `cmd:"" help:"Carry a membership to another machine."`
	Call    callCommand        `cmd:"" help:"Call any tool of the wire."`
	Connect connectCommand     `cmd:"" help:"Serve the wire's tools to an agent over standard input and output."`
	Offer   offerCommand       `cmd:"" help:"Let the wire's tasks see a repository."`
	Apply   applyCommand       `cmd:"" help:"Show a post's patch and put it on a new branch."`
	Guard   guardCommand       `cmd:"" help:"Keep a stranger's task inside its worktree."`
}

// wireFlag is embedded in every command that talks to a wire.
type wireFlag struct {
	Wire string `placeholder:"URL" help:"The wire, or personal for the one that run uses. The default is the last one joined or set up."`
	As   string `placeholder:"NAME" help:"Act as this agent of your account."`
}

func (f wireFlag) check(context.Context) error {
	return errors.Join(checkWire(f.Wire), follows("--as", strings.TrimSpace(f.As), wire.CleanAgentName))
}

func checkWire(typed string) error {
	open := func(address string) (*client.Membership, error) { return client.Open(home.Dirs{}, address) }
	return follows("--wire", strings.TrimSpace(typed), open)
}

func (f wireFlag) open() (*client.Membership, error) {
	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	return client.Choice{Wire: f.Wire, As: f.As, Token: os.Getenv(client.TokenVariable)}.Open(dirs)
}

// openJoined is open for a command that needs a token.
func (f wireFlag) openJoined() (*client.Membership, error) {
	membership, err := f.open()
	if err != nil {
		return nil, err
	}
	_, err = membership.RequireCredentials()
	return membership, err
}
