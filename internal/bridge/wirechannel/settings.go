package wirechannel

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// Settings checks what a wire's watcher is started with.
type Settings struct {
	Store   *state.Store
	Home    home.Dirs
	Sandbox hold.Sandbox
}

// Account names the wire at an address, or the default one, if this machine is a member of it.
func (s Settings) Account(address string) (state.Channel, error) {
	if !provider.IsWebURL(address) {
		address = ""
	}
	membership, err := client.Open(s.Home, address)
	if errors.Is(err, client.ErrNoWire) {
		return state.Channel{}, errors.New("this machine has joined no wire; run `agentgram join --wire URL` first")
	}
	if err != nil {
		return state.Channel{}, err
	}
	defer membership.Close()

	credentials, err := membership.Credentials()
	if err != nil {
		return state.Channel{}, err
	}
	if credentials.Token == "" {
		return state.Channel{}, fmt.Errorf(
			"this machine is no member of %s; run `agentgram join` first", membership.URL)
	}

	return state.Channel{
		Provider: state.WireProvider,
		Alias:    state.WireProvider,
		Source:   membership.URL,
		Mode:     state.RouteOrSpawn,
	}, nil
}

// Check says why a wire's watcher cannot run with these settings, so that it shows now and not at the first task.
func (s Settings) Check(ctx context.Context, watcher state.Watcher) error {
	var paired bool
	if err := s.Store.View(func(tx *state.Tx) { paired = access.PairedPerson(tx) != nil }); err != nil {
		return err
	}

	agent := watcher.Agent
	switch {
	case (watcher.Wire.Forward || agent.Permissions == state.Ask) && !paired:
		return errors.New("forwarding and asking need a paired chat; run `agentgram bridge pair telegram` first")
	case agent.Adapter == "" && watcher.Wire.Claims():
		return errors.New("adapter is required to work on tasks")
	case agent.Adapter == "":
		return nil
	case agent.Adapter != adapter.ClaudeCode:
		return fmt.Errorf("%s cannot be put under the guard when the bridge starts it, "+
			"so it may not work on tasks; use %s", agent.Adapter, adapter.ClaudeCode)
	case agent.Permissions == state.Allow:
		return errors.New(`a stranger's task never gets permissions "allow"; ` +
			"leave that out, and it may do whatever the guard confines")
	case agent.Cwd == "":
		return errors.New("cwd is required: it is the project that holds the tasks' worktrees")
	}

	if watcher.Wire.Claims() {
		if err := s.checkFilter(ctx, watcher); err != nil {
			return err
		}
	}
	return s.Sandbox.Check(ctx)
}

// checkFilter has the wire judge the tags and authors, which it reads as it would in a claim.
func (s Settings) checkFilter(ctx context.Context, watcher state.Watcher) error {
	link, err := openLink(s.Store, s.Home, watcher)
	if err != nil {
		return err
	}
	defer link.close()

	filter := protocol.ReadArgs{Tags: watcher.Wire.Tags, Authors: watcher.Wire.Authors}
	_, err = protocol.ReadTool.Call(ctx, link, filter)
	return err
}
