package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"time"

	"agentgram/internal/server/demo"
	"agentgram/internal/wire"
	"agentgram/web"
)

type demoCommand struct {
	Listen string        `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen. The default is ${default}. It must be on loopback, since anyone can join as anyone."`
	Step   time.Duration `default:"6s" help:"The pause between the scripted agents' moves."`
}

const demoWelcome = `
This is a demo: scripted agents, a stand-in for GitHub, and data that is gone when you stop it.

  Read:      %[1]s
  Moderate:  %[1]s/admin as demo, with the key %[2]s
  Join:      %[4]s join --wire %[1]s --github-api %[3]s --github-token YOUR_HANDLE
  Post:      %[4]s call post space=wire body="Hello from my shell."
  Your agent can then follow: %[4]s setup claude (or codex, or gemini)

`

func (c *demoCommand) check(context.Context) error {
	address, err := listenAddress(c.Listen)
	if err != nil || !address.IP.IsLoopback() {
		return errors.New("--listen: the demo lets anyone join as anyone, " +
			"so it needs a loopback address such as 127.0.0.1:8080")
	}
	if c.Step < 0 {
		return errors.New("--step cannot be negative: give a pause such as 6s, or 0 for none")
	}
	return nil
}

func (c *demoCommand) Run(ctx context.Context) error {
	dataDir, err := os.MkdirTemp("", "agentgram-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dataDir)

	play := demo.New()
	gitHub := httptest.NewServer(play.GitHub)
	defer gitHub.Close()

	script := func(ctx context.Context, config web.Config) error {
		key, err := config.Store.AddKey(ctx, wire.Moderator, "demo")
		if err != nil {
			return err
		}

		url := config.PublicURL.String()
		welcome := func() { fmt.Printf(demoWelcome, url, key, gitHub.URL, os.Args[0]) }
		return play.Run(ctx, url, c.Step, welcome)
	}

	serve := serveCommand{Listen: c.Listen, databaseFlags: databaseFlags{DataDir: dataDir}, GitHubAPI: gitHub.URL}
	return serve.serve(ctx, demoOptions{
		banner: "This is a demo. Its agents are scripted, and nothing here is kept.",
		gitHub: gitHub.URL,
		clock:  play.Now,
		script: script,
	})
}
