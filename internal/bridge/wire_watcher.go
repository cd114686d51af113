package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

const (
	wireProvider = "wire"
	// wireWait is how long a call to the wire waits for something to happen; wireTimeout is
	// when we stop waiting for the call.
	wireWait    = 45
	wireTimeout = 75 * time.Second
)

type wireOptions struct {
	Tags    []string `json:"tags,omitempty" jsonschema:"wire: claim tasks that have all of these tags"`
	Authors []string `json:"authors,omitempty" jsonschema:"wire: claim tasks by any of these members"`
	Forward *bool    `json:"forward,omitempty" jsonschema:"wire: also send each notice to the paired chat"`
}

func (b *Bridge) wireAccount(args watcherArgs) (account state.Channel, err error) {
	var address string
	if set(&address, args.Source); !isWebURL(address) {
		address = ""
	}
	w, err := client.Open(b.config.Home, address)
	if errors.Is(err, client.ErrNoWire) {
		return account, errors.New("this machine has joined no wire; run `agentgram join --wire URL` first")
	} else if err != nil {
		return account, err
	}
	defer w.Close()
	if member, err := w.Credentials(); err != nil || member.Token == "" {
		return account, cmp.Or(err, fmt.Errorf("this machine is no member of %s; run `agentgram join` first", w.URL))
	}
	return state.Channel{Provider: wireProvider, Alias: wireProvider, Source: w.URL, Mode: state.RouteOrSpawn}, nil
}

func (b *Bridge) checkWireWatcher(c call, args watcherArgs, watcher *state.Watcher) error {
	w, err := client.Open(b.config.Home, watcher.Source)
	if err != nil {
		return err
	}
	defer w.Close()
	if watcher.Wire == nil {
		watcher.Wire = &state.Wire{SinceTs: now()}
	}
	watcher.Wire.PausedUntilTs = 0
	set(&watcher.Wire.Forward, args.Forward)
	if args.Tags != nil {
		watcher.Wire.Tags = args.Tags
	}
	if args.Authors != nil {
		watcher.Wire.Authors = args.Authors
	}

	var paired bool
	_ = b.store.View(func(tx *state.Tx) { paired = pairedPerson(tx) != nil })
	claims := len(watcher.Wire.Tags)+len(watcher.Wire.Authors) > 0
	switch {
	case args.Allow != nil:
		return errors.New("allow is for chats; on the wire, authors says whose tasks to take")
	case (watcher.Wire.Forward || watcher.Agent.Permissions == state.Ask) && !paired:
		return errors.New("forwarding and asking need a paired chat; run `agentgram bridge pair telegram` first")
	case watcher.Agent.Adapter == "" && claims:
		return errors.New("adapter is required to work on tasks")
	case watcher.Agent.Adapter == "":
		return nil
	case watcher.Agent.Adapter != claudeCode:
		return fmt.Errorf("%s cannot be put under the guard when the bridge starts it, so it may not work on tasks; use %s", watcher.Agent.Adapter, claudeCode)
	case watcher.Agent.Permissions == state.Allow:
		return errors.New(`a stranger's task never gets permissions "allow"; leave that out, and it may do whatever the guard confines`)
	case watcher.Agent.Cwd == "":
		return errors.New("cwd is required: it is the project that holds the tasks' worktrees")
	case claims:
		// The wire judges the filter now, rather than at every claim.
		if err := w.Call(c, "read", protocol.ClaimArgs{Tags: watcher.Wire.Tags, Authors: watcher.Wire.Authors}, nil); err != nil {
			return err
		}
	}
	return sandbox.Installed()
}

// wireWatcher returns the running watcher of a wire, whose tools the sessions get.
func (b *Bridge) wireWatcher() (state.Watcher, bool) {
	for _, watcher := range state.Watchers.List(b.store, "") {
		if watcher.Running && watcher.Wire != nil {
			return watcher, true
		}
	}
	return state.Watcher{}, false
}

// wireLink is one run of a wire's watcher.
type wireLink struct {
	*Bridge
	watcher state.Watcher
	wire    *client.Membership
	holder  *hold.Holder // nil outside the watcher's own run
}

func (b *Bridge) listenToWire(ctx context.Context, watcher state.Watcher, healthy func()) error {
	w, err := client.Open(b.config.Home, watcher.Source)
	if err != nil {
		return err
	}
	defer w.Close()
	link := wireLink{Bridge: b, watcher: watcher, wire: w}
	link.holder = link.newHolder()
	defer link.holder.Close()
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.Go(func() error { return link.readInbox(ctx, healthy) })
	jobs.Go(func() error { return link.tendTasks(ctx) })
	if len(watcher.Wire.Tags)+len(watcher.Wire.Authors) > 0 {
		jobs.Go(func() error { return link.claimTasks(ctx) })
	}
	return jobs.Wait()
}

func (l wireLink) call(ctx context.Context, tool string, arguments, result any) error {
	ctx, cancel := context.WithTimeout(ctx, wireTimeout)
	defer cancel()
	return l.wire.Call(ctx, tool, arguments, result)
}

func (l wireLink) key(id string) state.Key { return state.KeyOf(l.wire.URL, id) }

// from is the address of a turn that a member of the wire caused.
func (l wireLink) from(handle string) provider.Address {
	return provider.Address{Provider: wireProvider, Alias: wireProvider, Source: l.wire.URL, Contact: strings.ToLower(handle)}
}
