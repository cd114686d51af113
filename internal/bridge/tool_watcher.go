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
	Adapter  *string `json:"adapter,omitempty" jsonschema:"The agent to start; not needed in mode route"`
	Template *string `json:"promptTemplate,omitempty" jsonschema:"A new session's first turn, with {{text}}, {{source}}, {{contact_ref}}, {{messages_json}} and {{count}}"`
	Interval int     `json:"pollIntervalMs,omitempty" jsonschema:"1000 to 60000"`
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
	Note       string   `json:"note,omitempty"`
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
	var account state.Channel
	if strings.EqualFold(args.Provider, wireProvider) {
		account, err = b.wireAccount(args)
	} else {
		account, err = b.chatAccount(args)
	}
	if err != nil {
		return view, err
	}
	wanted := state.Watcher{Channel: account}
	for _, existing := range state.Watchers.List(b.store, "") {
		if cursorKey(existing.Channel) == cursorKey(account) {
			wanted = existing
		}
	}
	wanted.IntervalMs = cmp.Or(args.Interval, wanted.IntervalMs, defaultPollMs)
	set(&wanted.Template, args.Template)
	if wanted.IntervalMs < minPollMs || wanted.IntervalMs > maxPollMs {
		return view, fmt.Errorf("pollIntervalMs must be from %d to %d", minPollMs, maxPollMs)
	}
	kept := wanted.Agent
	set(&kept.Adapter, args.Adapter)
	options := agentOptions{Cwd: cmp.Or(args.Cwd, kept.Cwd), Label: cmp.Or(args.Label, kept.Label), Permissions: cmp.Or(args.Permissions, string(kept.Permissions))}
	if wanted.Agent, err = b.agent(kept.Adapter, options, args.Servers); err != nil {
		return view, err
	}
	if args.Servers == nil {
		wanted.Agent.Servers = kept.Servers
	}
	if account.Provider == wireProvider {
		err = b.checkWireWatcher(c, args, &wanted)
	} else {
		err = b.checkChatWatcher(args, &wanted)
	}
	if err == nil && args.Adapter != nil && *args.Adapter != "" {
		err = b.launcher().Check(c, *args.Adapter)
	}
	if err != nil {
		return view, err
	}
	watcher, err := b.saveWatcher(wanted.Channel, func(w *state.Watcher) error {
		w.Channel, w.IntervalMs, w.Template, w.Agent, w.Wire = wanted.Channel, wanted.IntervalMs, wanted.Template, wanted.Agent, wanted.Wire
		return nil
	})
	if err == nil && watcher.Wire != nil {
		b.sessions.RestartIdle() // so that they get the wire's tools
	}
	view = b.viewWatcher(watcher)
	forStrangers := watcher.Wire == nil && len(watcher.Allow) == 0
	if forStrangers && (watcher.Agent.Cwd != "" || len(watcher.Agent.Servers) > 0) {
		view.Note = "Everyone is a stranger to this watcher, so its sessions get neither cwd nor " +
			"mcpServersForChild. Those are for the people in allow."
	}
	return view, err
}

func (b *Bridge) chatAccount(args watcherArgs) (account state.Channel, err error) {
	p, err := b.provider(cmp.Or(args.Provider, defaultProvider), func(t provider.Traits) bool { return t.Listens })
	if err != nil {
		return account, err
	}
	account = state.Channel{Provider: p.Traits().Name, Alias: cmp.Or(args.Alias, p.Traits().DefaultAlias)}
	set(&account.Source, args.Source)
	if account.Source = p.Canonical(provider.Address{Source: account.Source}).Source; p.Traits().Rooms {
		account.Source = ""
	} else if account.Source == "" {
		return account, errors.New("source is required")
	}
	return account, nil
}

func (b *Bridge) checkChatWatcher(args watcherArgs, w *state.Watcher) error {
	p := b.providers[w.Provider]
	args.Source = nil
	if err := args.apply(&w.Channel, p, w.Alias, state.Spawn); err != nil {
		return err
	}
	switch {
	case w.Mode != state.Route && w.Agent.Adapter == "":
		return errors.New("adapter is required, unless mode is route")
	case args.Tags != nil || args.Authors != nil || args.Forward != nil && *args.Forward:
		return errors.New("tags, authors and forward are for the provider wire")
	case len(w.Allow) > 0:
	case p.Traits().Public:
		return errors.New("anyone can write to this account, so allow must list the ids of those who may")
	case w.Agent.Permissions != state.Deny:
		return errors.New("a session for a stranger gets no permissions; list whom you trust in allow")
	case w.Mode != state.Route:
		return b.launcher().CheckForStrangers(b.ctx, w.Agent.Adapter)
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
