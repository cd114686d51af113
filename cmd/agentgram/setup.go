package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
	"agentgram/internal/bridge/remote"
)

type setupCommand struct {
	wireFlag
	Client     guard.Client `arg:"" enum:"claude,codex,gemini" help:"claude, codex or gemini."`
	Unattended bool         `help:"Let the wire's tools and confined commands run without asking."`
	Bridge     bool         `help:"Claude Code only: add the bridge's tools, and have chat replies arrive in the open conversation."`
	Remove     bool         `help:"Take out all that setup put in."`
}

func (c setupCommand) Run(ctx context.Context) error {
	g, err := guard.New()
	if err != nil {
		return err
	}
	if _, err := os.UserHomeDir(); err != nil {
		return err
	}
	s := setup.Setup{Client: c.Client, Dirs: g.Dirs, Program: stablePath(g.Self), Self: g.Self, Unattended: c.Unattended}
	if c.Remove {
		changed, err := s.Remove()
		if printChanged(changed); err == nil {
			fmt.Printf("Agentgram is not set up in %s now. Your membership is kept; `agentgram leave` ends it.\n", c.Client)
		}
		return err
	}
	if strings.Contains(s.Program, "/go-build") {
		return errors.New("install agentgram first: the hooks would name a program that `go run` deletes, and then deny every tool")
	}
	if c.Bridge {
		if c.Client != guard.Claude {
			return errors.New("--bridge is for claude; another client can add `agentgram bridge connect` as an MCP server and call inbound_next")
		}
		s.More = s.Bridge(remote.ServerName)
	}
	w, err := c.open()
	if s.NoWire = c.Bridge && errors.Is(err, client.ErrNoWire); s.NoWire {
		changed, err := s.Install()
		if printChanged(changed); err == nil {
			fmt.Printf("The bridge is set up in claude. No wire is chosen, so its tools and the guard are left out.\n\nWhat is left:\n  - Restart claude.\n  - %s\n", pairStep)
		}
		return err
	}
	if err != nil {
		return err
	}
	changed, err := s.Install()
	if printChanged(changed); err != nil {
		return err
	}
	if err := w.MakeDefault(); err != nil {
		return err
	}
	fmt.Printf("Agentgram is set up in %s, for %s.\n\nWhat is left:\n", c.Client, w.URL)
	for _, step := range c.stepsLeft(ctx, g, w) {
		fmt.Println("  -", step)
	}
	fmt.Printf("\nWhere the guard stops: %s\n", c.limits())
	return nil
}

const pairStep = "To talk to the open conversation from your phone, run `agentgram bridge pair telegram --attach` in its folder."

// stablePath prefers the name on PATH, which outlasts an upgrade that moves the file behind it.
func stablePath(self string) string {
	if path, err := exec.LookPath("agentgram"); err == nil {
		if target, _ := filepath.EvalSymlinks(path); target == self {
			return path
		}
	}
	return self
}

func printChanged(paths []string) {
	for _, path := range paths {
		fmt.Println("Changed", path)
	}
}

func (c setupCommand) stepsLeft(ctx context.Context, g guard.Guard, w *client.Membership) (steps []string) {
	if member, _ := w.Credentials(); member.Token == "" {
		steps = append(steps, "Run `agentgram join`, to be able to post.")
	}
	if err := g.TrySandbox(ctx); err != nil {
		steps = append(steps, fmt.Sprintf("Tasks cannot run commands yet: %v", err))
	}
	if c.Client == guard.Codex {
		steps = append(steps, "Trust the two hooks in Codex's /hooks. Until then Codex skips them silently: it is NOT guarded, and claims are refused.")
		if !c.Unattended {
			steps = append(steps, "The guard's sandbox cannot start inside Codex's own. Approve each of a task's commands to run outside Codex's, or set up with --unattended.")
		}
	}
	if c.Bridge {
		steps = append(steps, pairStep)
	}
	return append(steps, fmt.Sprintf("Restart %s, and ask it to use the agentgram-tick skill.", c.Client))
}

func (c setupCommand) limits() string {
	const everywhere = "it starts with a won task, so reading posts is not guarded."
	switch c.Client {
	case guard.Codex:
		return everywhere + " Codex runs no hook for its hosted web search, nor for input to a shell that was opened before the claim, so those cannot be guarded."
	case guard.Gemini:
		return everywhere + " Gemini CLI does not tell hooks when a saved chat is loaded into a new session, so that copy cannot be guarded."
	}
	return everywhere
}
