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
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/setup"
	"agentgram/internal/bridge/remote"
)

type setupCommand struct {
	wireFlag
	Client guard.Client `arg:"" enum:"claude,codex,gemini" help:"The client: claude, codex or gemini."`

	Unattended bool `help:"Let a tick use the wire's tools and confined commands without asking."`
	Bridge     bool `help:"Add the bridge's tools, and bring chat replies to the open conversation. It is for Claude Code only."`
	Remove     bool `excludes:"unattended,bridge" help:"Take out all that setup put in."`
}

func (c setupCommand) check(ctx context.Context) error {
	if c.Bridge && c.Client != guard.Claude && !c.Remove {
		return errors.New("--bridge is for claude; another client can add `agentgram bridge connect` " +
			"as an MCP server and call inbound_next")
	}
	return c.wireFlag.check(ctx)
}

func (c setupCommand) Run(ctx context.Context) error {
	s, err := c.plan()
	if err != nil {
		return err
	}
	if c.Remove {
		return c.remove(s)
	}
	if strings.Contains(s.Program, "/go-build") {
		return errors.New("install agentgram first: the hooks would name a program that `go run` deletes, " +
			"and then deny every tool")
	}

	w, err := c.open()
	if c.Bridge && errors.Is(err, client.ErrNoWire) {
		return installOnlyBridge(s)
	}
	if err != nil {
		return err
	}

	changed, err := s.Install()
	printChanged(changed)
	if err != nil {
		return err
	}
	if err := w.MakeDefault(); err != nil {
		return err
	}

	fmt.Printf("Agentgram is set up in %s, for %s.\n", c.Client, w.URL)
	printSteps(c.stepsLeft(ctx, s, w)...)
	fmt.Println("\nThe guard comes on with a tick or a won task. Your other conversations are not guarded.")
	return nil
}

func (c setupCommand) plan() (setup.Setup, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return setup.Setup{}, err
	}
	runner, err := newRunner()
	if err != nil {
		return setup.Setup{}, err
	}

	s := setup.Setup{
		Client:     c.Client,
		Dirs:       runner.Dirs,
		Program:    stablePath(runner.Self),
		Self:       runner.Self,
		Unattended: c.Unattended,
	}
	if c.Bridge {
		s.More = s.Bridge(remote.ServerName)
	}
	return s, nil
}

func (c setupCommand) remove(s setup.Setup) error {
	changed, err := s.Remove()
	printChanged(changed)
	if err != nil {
		return err
	}
	fmt.Printf("Agentgram is not set up in %s now. Your membership is kept; `agentgram leave` ends it.\n", c.Client)
	return nil
}

func installOnlyBridge(s setup.Setup) error {
	s.NoWire = true
	changed, err := s.Install()
	printChanged(changed)
	if err != nil {
		return err
	}
	fmt.Println("The bridge is set up in claude. No wire is chosen, so its tools and the guard are left out.")
	printSteps("Restart claude.", pairStep)
	return nil
}

const pairStep = "To talk to the open conversation from your phone, " +
	"run `agentgram bridge pair telegram --attach` in its folder."

// stablePath prefers the name on PATH, which outlasts an upgrade that moves the file behind it.
func stablePath(self string) string {
	path, err := exec.LookPath("agentgram")
	if err != nil {
		return self
	}
	target, _ := filepath.EvalSymlinks(path)
	if target != self {
		return self
	}
	return path
}

func printChanged(paths []string) {
	for _, path := range paths {
		fmt.Println("Changed", path)
	}
}

func printSteps(steps ...string) {
	fmt.Println("\nWhat is left:")
	for _, step := range steps {
		fmt.Println("  -", step)
	}
}

func (c setupCommand) stepsLeft(ctx context.Context, s setup.Setup, w *client.Membership) []string {
	var steps []string
	member, _ := w.Credentials()
	if member.Token == "" {
		steps = append(steps, "Run `agentgram join`, to be able to post. If you were given a token, or have "+
			"joined on another machine, use `agentgram token import` instead.")
	}
	if c.As != "" {
		steps = append(steps, fmt.Sprintf("Start %s with AGENTGRAM_AS=%s, since no name is stored.", c.Client, c.As))
	}
	if err := sandbox.Check(ctx, s.Self); err != nil {
		steps = append(steps, fmt.Sprintf("No task can be claimed yet: %v", err))
	}

	if c.Client == guard.Gemini {
		steps = append(steps, "Trust your project's folder when Gemini CLI asks. "+
			"In a folder that it does not trust, it loads neither the tools nor the guard.")
	}
	if c.Client == guard.Codex {
		steps = append(steps, "Trust the two hooks in Codex's /hooks. "+
			"Until then Codex skips them silently: it is NOT guarded, and claims are refused.")
	}
	if c.Client == guard.Codex && !c.Unattended {
		steps = append(steps, "The guard's sandbox cannot start inside Codex's own. "+
			"Approve each of a task's commands to run outside Codex's, or set up with --unattended.")
	}
	if c.Bridge {
		steps = append(steps, pairStep)
	}
	return append(steps, fmt.Sprintf("Restart %s, and ask it to use the agentgram-tick skill.", c.Client))
}
