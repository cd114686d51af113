package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/wirechannel"
)

const (
	minPollMs     = 1000
	defaultPollMs = 5000
	maxPollMs     = 60000
)

// WatcherSettings reads the arguments of inbound_watcher_start.
type WatcherSettings struct {
	Store     *state.Store
	Wire      wirechannel.Settings
	Providers provider.Set
	Agents    AgentSettings
	Launcher  launch.Launcher
	// DefaultProvider is watched if the call names none.
	DefaultProvider string
}

type watcherArgs struct {
	Provider string `json:"provider,omitempty" jsonschema:"agentpush (the default), telegram, slack or wire"`
	Alias    string `json:"alias,omitempty"`
	channelOptions
	Adapter  *string `json:"adapter,omitempty" jsonschema:"The agent to start; not needed in mode route"`
	Template *string `json:"promptTemplate,omitempty" arg:"exact" jsonschema:"A new session's first turn, with {{text}}, {{source}}, {{contact_ref}}, {{messages_json}} and {{count}}"`
	Interval int     `json:"pollIntervalMs,omitempty" arg:"signed" jsonschema:"1000 to 60000"`
	agentOptions
	Servers []serverArgs `json:"mcpServersForChild,omitempty"`

	Tags    []string `json:"tags,omitempty" jsonschema:"wire: claim tasks that have all of these tags"`
	Authors []string `json:"authors,omitempty" arg:"items" jsonschema:"wire: claim tasks by any of these members"`
	Forward *bool    `json:"forward,omitempty" jsonschema:"wire: also send each notice to the paired chat"`
}

// read returns the account's watcher as the arguments would leave it. What they leave out is kept.
func (s WatcherSettings) read(ctx context.Context, args watcherArgs) (state.Watcher, error) {
	account, err := s.account(args)
	if err != nil {
		return state.Watcher{}, err
	}

	w := state.Watcher{Channel: account, IntervalMs: defaultPollMs}
	err = s.Store.View(func(tx *state.Tx) {
		if existing, found := tx.WatcherOf(account); found {
			w = existing
		}
	})
	if err != nil {
		return w, err
	}

	w.IntervalMs = cmp.Or(args.Interval, w.IntervalMs)
	if w.IntervalMs < minPollMs || w.IntervalMs > maxPollMs {
		return w, fmt.Errorf("pollIntervalMs must be from %d to %d", minPollMs, maxPollMs)
	}

	setIfGiven(&w.Template, args.Template)
	setIfGiven(&w.Agent.Adapter, args.Adapter)
	if err := s.Agents.apply(&w.Agent, args.agentOptions, args.Servers); err != nil {
		return w, err
	}

	if account.Provider == state.WireProvider {
		err = s.applyToWire(ctx, &w, args)
	} else {
		err = s.applyToChat(ctx, &w, args)
	}
	if err == nil && args.Adapter != nil && w.Agent.Adapter != "" {
		err = s.Launcher.Check(ctx, w.Agent.Adapter)
	}
	return w, err
}

// account returns the provider, alias and source, which together name a watcher.
func (s WatcherSettings) account(args watcherArgs) (state.Channel, error) {
	var source string
	setIfGiven(&source, args.Source)
	if strings.EqualFold(args.Provider, state.WireProvider) {
		return s.Wire.Account(source)
	}

	p, err := s.Providers.Find(cmp.Or(args.Provider, s.DefaultProvider), provider.Listens)
	if err != nil {
		return state.Channel{}, err
	}
	traits := p.Traits()
	account := state.Channel{Provider: traits.Name, Alias: cmp.Or(args.Alias, traits.DefaultAlias)}
	if account.Alias == "" {
		return account, errors.New("alias is required")
	}

	// Where sources are rooms, one watcher hears them all.
	if traits.Rooms {
		return account, nil
	}
	account.Source = p.Canonical(provider.Address{Source: source}).Source
	if account.Source == "" {
		return account, errors.New("source is required")
	}
	return account, nil
}

func (s WatcherSettings) applyToChat(ctx context.Context, w *state.Watcher, args watcherArgs) error {
	p := s.Providers[w.Provider]
	if err := args.setRouting(&w.Channel, p, state.Spawn); err != nil {
		return err
	}

	spawns := w.Mode != state.Route
	forwards := args.Forward != nil && *args.Forward
	switch {
	case spawns && w.Agent.Adapter == "":
		return errors.New("adapter is required, unless mode is route")
	case args.Tags != nil || args.Authors != nil || forwards:
		return errors.New("tags, authors and forward are for the provider wire")
	case len(w.Allow) > 0:
		return nil
	case p.Traits().Public:
		return errors.New("anyone can write to this account, so allow must list the ids of those who may")
	case w.Agent.Permissions != state.Deny:
		return errors.New("a session for a stranger gets no permissions; list whom you trust in allow")
	case spawns:
		return s.Launcher.CheckForStrangers(ctx, w.Agent.Adapter)
	}
	return nil
}

func (s WatcherSettings) applyToWire(ctx context.Context, w *state.Watcher, args watcherArgs) error {
	if args.Allow != nil {
		return errors.New("allow is for chats; on the wire, authors says whose tasks to take")
	}

	if w.Wire == nil {
		w.Wire = &state.Wire{SinceTs: s.Store.Clock().Now().UnixMilli()}
	}
	if args.Tags != nil {
		w.Wire.Tags = args.Tags
	}
	if args.Authors != nil {
		w.Wire.Authors = args.Authors
	}
	setIfGiven(&w.Wire.Forward, args.Forward)

	// Starting it again is how the owner says that a fault is fixed.
	w.Wire.PausedUntilTs = 0
	w.Wire.Problem = ""
	return s.Wire.Check(ctx, *w)
}
