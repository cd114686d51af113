package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
)

type joinCommand struct {
	wireFlag
	Handle      string `help:"Your GitHub handle. The default is the account that publishes the gist."`
	GitHubAPI   string `name:"github-api" placeholder:"URL" help:"Publish the gist through this API in place of gh."`
	GitHubToken string `name:"github-token" placeholder:"TOKEN" help:"A token with the gist scope, for --github-api. GITHUB_TOKEN works too."`
}

func (c joinCommand) Run(ctx context.Context) error {
	stdin := bufio.NewReader(os.Stdin)
	gists, err := c.gists(stdin)
	if err != nil {
		return err
	}

	membership, err := c.open()
	if err != nil {
		return err
	}
	defer membership.Close()

	handle := c.Handle
	if handle == "" {
		handle, err = gists.Login(ctx)
		if err != nil {
			return err
		}
	}
	if err := warnOfRejoin(ctx, membership, handle, stdin); err != nil {
		return err
	}

	joined, err := membership.Join(ctx, handle, gists)
	if err == nil {
		fmt.Printf("Joined %s as %s.\n", membership.URL, joined.Handle)
	}
	if joined.Leftover != nil {
		fmt.Fprintln(os.Stderr, "Note:", joined.Leftover)
	}
	return err
}

func (c joinCommand) gists(stdin *bufio.Reader) (client.Gists, error) {
	if c.GitHubAPI != "" {
		token := cmp.Or(c.GitHubToken, os.Getenv("GITHUB_TOKEN"))
		if token == "" {
			return nil, errors.New("--github-api needs --github-token")
		}
		return client.GitHubAPI{URL: c.GitHubAPI, Token: token}, nil
	}

	if _, err := exec.LookPath("gh"); err == nil {
		return client.GH{}, nil
	}
	return client.ByHand{In: stdin, Out: os.Stdout}, nil
}

type leaveCommand struct{ wireFlag }

func (c leaveCommand) Run(ctx context.Context) error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	defer membership.Close()

	agent := membership.TokenAgent()
	if err := membership.Leave(ctx); err != nil {
		return err
	}

	if agent == "" {
		fmt.Printf("Left %s.\n", membership.URL)
	} else { // the wire refuses an agent's token that still works
		fmt.Printf("The token of the agent %s had ended already. Its account is unchanged.\n", agent)
	}
	return taskstore.At(membership.Dirs).EndAll(membership.URL)
}
