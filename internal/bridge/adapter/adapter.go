// Package adapter knows the agent clients that the bridge can run: which version of each, how its
// tool calls are made to reach the bridge, and whether it can be confined for a stranger.
package adapter

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/session"
)

// The names of the built-in adapters.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Gemini     = "gemini"
	OpenCode   = "opencode"
)

// Adapter starts one kind of agent.
type Adapter interface {
	// Check says what this machine lacks to run it.
	Check(ctx context.Context) error
	// CheckForStrangers says why it may not work for strangers, if it may not. self is the agentgram program.
	CheckForStrangers(ctx context.Context, self string) error
	// Launch prepares a session's process.
	Launch(ctx context.Context, options Options) (session.Launch, error)
}

// Set holds the owner's own adapters by name. They add to the built-in ones, or replace them.
type Set map[string]Adapter

// Find returns the adapter with this name.
func (s Set) Find(name string) (Adapter, error) {
	all := Set{}
	for name, client := range clients() {
		all[name] = builtIn{client}
	}
	maps.Copy(all, s)

	found, ok := all[name]
	if !ok {
		names := strings.Join(slices.Sorted(maps.Keys(all)), ", ")
		return nil, fmt.Errorf("there is no adapter %q; use one of %s, or add it with --adapter NAME=COMMAND",
			name, names)
	}
	return found, nil
}

// setUp makes an agent's tool calls reach the bridge, whatever the client's own settings allow.
type setUp func(*session.Launch, installation, Options) error

// client is what the bridge knows about one agent client.
type client struct {
	name    string
	release release
	// forOwner sets up the process of a session that is not a stranger's.
	forOwner setUp
	// forStrangers is nil if the client cannot be confined, and then whyNot gives the reason.
	forStrangers *confinement
	whyNot       string
}

// clients is the one place that lists them.
func clients() map[string]client {
	return map[string]client{ClaudeCode: claude(), Codex: codex(), Gemini: gemini(), OpenCode: openCode()}
}

// builtIn runs the pinned release of a client.
type builtIn struct{ client }

func (b builtIn) Check(ctx context.Context) error {
	_, err := b.release.findNode(ctx)
	return err
}

func (b builtIn) CheckForStrangers(ctx context.Context, self string) error {
	if b.forStrangers == nil {
		return refuseStrangers(b.name, b.whyNot)
	}
	if _, err := b.forStrangers.model(ctx, installation{}, Options{}); err != nil {
		return fmt.Errorf("%s cannot work for strangers here: %w", b.name, err)
	}
	return sandbox.Check(ctx, self)
}

func (b builtIn) Launch(ctx context.Context, o Options) (session.Launch, error) {
	if o.Stranger {
		if err := b.CheckForStrangers(ctx, o.Self); err != nil {
			return session.Launch{}, err
		}
	}

	installed, err := b.release.find(ctx, o.InstallDir)
	if err != nil {
		return session.Launch{}, err
	}
	if o.Stranger {
		return b.forStrangers.launch(ctx, installed, o)
	}
	return launchForOwner(installed, b.forOwner, o)
}

// Custom returns an adapter that runs the owner's command. Under the name of a built-in one, the
// command is set up as that client is, whatever its version.
func Custom(name string, command []string) Adapter {
	c := custom{name: name, command: command, forOwner: setUpUnknown}
	if known, ok := clients()[name]; ok {
		c.forOwner = known.forOwner
	}
	return c
}

type custom struct {
	name     string
	command  []string
	forOwner setUp
}

func (custom) Check(context.Context) error { return nil }

func (c custom) CheckForStrangers(context.Context, string) error {
	return refuseStrangers(c.name, "it was added with --adapter, so the bridge cannot limit its tools")
}

func (c custom) Launch(ctx context.Context, o Options) (session.Launch, error) {
	if o.Stranger {
		return session.Launch{}, c.CheckForStrangers(ctx, o.Self)
	}
	return launchForOwner(installation{command: c.command}, c.forOwner, o)
}

func launchForOwner(installed installation, setUp setUp, o Options) (session.Launch, error) {
	launch := session.Launch{
		Command:  exec.Command(installed.command[0], installed.command[1:]...),
		Servers:  o.mcpServers,
		FilesDir: o.FilesDir,
	}
	launch.Command.Dir = o.Dir
	launch.Command.Env = slices.Clone(o.Env)

	if err := setUp(&launch, installed, o); err != nil {
		launch.Close()
		return session.Launch{}, err
	}
	return launch, nil
}

func refuseStrangers(name, reason string) error {
	return session.Final(fmt.Errorf("%s may not work for strangers: %s; list whom you trust in allow, or use %s or %s",
		name, reason, ClaudeCode, Gemini))
}
