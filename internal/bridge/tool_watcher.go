package bridge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const minPollMs, defaultPollMs, maxPollMs = 1000, 5000, 60000

type watcherArgs struct {
	Provider string `json:"provider,omitempty" jsonschema:"agentpush (the default), telegram, slack or wire"`
	Alias    string `json:"alias,omitempty"`
	channelOptions
	Adapter  string `json:"adapter,omitempty" jsonschema:"The agent to start; not needed in mode route"`
	Template string `json:"promptTemplate,omitempty" jsonschema:"A new session's first turn, with {{text}}, {{source}}, {{contact_ref}}, {{messages_json}} and {{count}}"`
	Interval int    `json:"pollIntervalMs,omitempty" jsonschema:"1000 to 60000"`
	agentOptions
	Servers []serverArgs `json:"mcpServersForChild,omitempty"`
	wireOptions
}

type watcherView struct {
	ID       string     `json:"watcherId"`
	Provider string     `json:"provider"`
	Alias    string     `json:"alias"`
	Source   string     `json:"source"`
	Adapter  string     `json:"adapter"`
	Mode     state.Mode `json:"mode"`
	Interval int        `json:"pollIntervalMs"`
	Status   string     `json:"status"`
	// Cursor is a number, except on the wire.
	Cursor     any      `json:"cursor"`
	LastPollAt string   `json:"lastPollAt,omitempty"`
	LastFireAt string   `json:"lastFireAt,omitempty"`
	Spawned    int      `json:"spawned"`
	Allow      []string `json:"allow,omitempty"`
	AutoReply  bool     `json:"auto_reply,omitempty"`
	Pairing    bool     `json:"pairing,omitempty"`
	PairedAt   string   `json:"pairedAt,omitempty"`
	LastError  string   `json:"last_error,omitempty"`
}

func (b *Bridge) viewWatcher(w state.Watcher) watcherView {
	health := b.watchers.health(w.ID)
	view := watcherView{
		ID: w.ID, Provider: w.Provider, Alias: w.Alias, Source: w.Source, Adapter: w.Agent.Adapter, Mode: w.Mode, Interval: w.IntervalMs,
		Status: "stopped", LastPollAt: iso(health.lastPollTs), LastFireAt: iso(w.LastFireTs), Spawned: w.Spawned,
		Allow: w.Allow, AutoReply: w.AutoReply, Pairing: w.Pairing != nil && w.Pairing.ExpiresTs > now(),
		PairedAt: iso(w.PairedTs), LastError: health.lastError,
	}
	if w.Running {
		view.Status = "running"
	}
	cursor, _ := state.Cursors.Load(b.store, cursorKey(w.Channel))
	if view.Cursor = json.Number(cursor.Position); w.Wire != nil {
		view.Cursor = cursor.Position
	}
	return view
}

func (b *Bridge) startWatcher(c call, args watcherArgs) (view watcherView, err error) {
	wanted := state.Watcher{IntervalMs: cmp.Or(args.Interval, defaultPollMs), Template: args.Template}
	if wanted.IntervalMs < minPollMs || wanted.IntervalMs > maxPollMs {
		return view, fmt.Errorf("pollIntervalMs must be from %d to %d", minPollMs, maxPollMs)
	}
	if wanted.Agent, err = b.agent(args.Adapter, args.agentOptions, args.Servers); err != nil {
		return view, err
	}
	if strings.EqualFold(args.Provider, wireProvider) {
		err = b.checkWireWatcher(c, args, &wanted)
	} else {
		err = b.checkChatWatcher(args, &wanted)
	}
	if err != nil {
		return view, err
	}
	watcher, err := b.saveWatcher(wanted.Channel, func(w *state.Watcher) error {
		// Leaving out the allow list keeps it, so that a change to something else opens no door.
		if args.Allow == nil {
			wanted.Allow = w.Allow
		}
		if w.Wire != nil {
			wanted.Wire.SinceTs = w.Wire.SinceTs
		}
		w.Channel, w.IntervalMs, w.Template, w.Agent, w.Wire = wanted.Channel, wanted.IntervalMs, wanted.Template, wanted.Agent, wanted.Wire
		switch {
		case w.Wire != nil || len(w.Allow) > 0:
		case b.providers[w.Provider].Traits().Public:
			return errors.New("anyone can write to this account, so allow must list the ids of those who may")
		case w.Agent.Permissions != state.Deny:
			return errors.New("a session for a stranger gets no permissions; list whom you trust in allow")
		}
		return nil
	})
	if err == nil && watcher.Wire != nil {
		b.sessions.RestartIdle() // so that they get the wire's tools
	}
	return b.viewWatcher(watcher), err
}

func (b *Bridge) checkChatWatcher(args watcherArgs, w *state.Watcher) error {
	p, err := b.provider(cmp.Or(args.Provider, defaultProvider), func(t provider.Traits) bool { return t.Listens })
	if err != nil {
		return err
	}
	if w.Channel, err = args.channel(p, args.Alias, state.Spawn); err != nil {
		return err
	}
	if w.Source = p.Canonical(provider.Address{Source: w.Source}).Source; p.Traits().Rooms {
		w.Source = ""
	} else if w.Source == "" {
		return errors.New("source is required")
	}
	if w.Mode != state.Route && args.Adapter == "" {
		return errors.New("adapter is required, unless mode is route")
	}
	if args.Tags != nil || args.Authors != nil || args.Forward {
		return errors.New("tags, authors and forward are for the provider wire")
	}
	return nil
}

type stopWatcherArgs struct {
	ID string `json:"watcherId"`
}

type stopWatcherResult struct {
	okResult
	stopWatcherArgs
	Status string `json:"status"`
}

func (b *Bridge) stopWatcher(_ call, args stopWatcherArgs) (stopWatcherResult, error) {
	err := b.store.Update(func(tx *state.Tx) error {
		if !state.Watchers.Edit(tx, state.KeyOf(args.ID), func(w *state.Watcher) { w.Running, w.Pairing = false, nil }) {
			return fmt.Errorf("there is no watcher %q; inbound_watcher_list shows them", args.ID)
		}
		return nil
	})
	b.syncWatcher(args.ID)
	return stopWatcherResult{okResult{true}, args, "stopped"}, err
}

func (b *Bridge) listWatchers(call, struct{}) ([]watcherView, error) {
	views := []watcherView{}
	for _, watcher := range state.Watchers.List(b.store, "") {
		views = append(views, b.viewWatcher(watcher))
	}
	return views, nil
}
