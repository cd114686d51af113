package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/personal"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/server/github"
	"agentgram/internal/wire"
)

type joinCommand struct {
	wireFlag
	Handle      string `help:"Your GitHub handle. The default is the account that publishes the gist."`
	GitHubAPI   string `name:"github-api" placeholder:"URL" help:"Publish the gist through this API in place of gh."`
	GitHubToken string `name:"github-token" needs:"github-api" placeholder:"TOKEN" help:"A token with the gist scope, for --github-api. GITHUB_TOKEN works too."`
}

func (c joinCommand) check(ctx context.Context) error {
	if strings.EqualFold(strings.TrimSpace(c.Wire), personal.Name) {
		return errors.New("--wire personal needs no join, since you are its member already: give another wire's URL")
	}
	if c.GitHubAPI != "" && c.token() == "" {
		return errors.New("--github-api needs --github-token")
	}
	return errors.Join(
		c.wireFlag.check(ctx),
		follows("--handle", c.Handle, wire.CleanHandle),
		checkWebURL("--github-api", c.GitHubAPI, github.DefaultAPI),
	)
}

func (c joinCommand) token() string { return cmp.Or(c.GitHubToken, os.Getenv("GITHUB_TOKEN")) }

func (c joinCommand) Run(ctx context.Context) error {
	stdin := bufio.NewReader(os.Stdin)
	gists := c.gists(stdin)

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

func (c joinCommand) gists(stdin *bufio.Reader) client.Gists {
	if c.GitHubAPI != "" {
		return client.GitHubAPI{URL: c.GitHubAPI, Token: c.token()}
	}

	if _, err := exec.LookPath("gh"); err == nil {
		return client.GH{}
	}
	return client.ByHand{In: stdin, Out: os.Stdout}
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
