package tools

import (
	"cmp"
	"encoding/json"
	"errors"

	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/watcher"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

// Watchers are the tools for fetching messages with no public URL.
type Watchers struct {
	Store    *state.Store
	Settings WatcherSettings
	Watchers *watcher.Watchers
	Sessions *session.Manager
}

func (w Watchers) register(r registry) {
	add(r, "inbound_watcher_start", changes, w.start,
		"Fetch messages with no public URL, and route them or start sessions for them. Calling it again for "+
			"the same account changes that watcher, and keeps what it leaves out.")
	add(r, "inbound_watcher_stop", changes, w.stop, "Stop a watcher. It keeps its cursor.")
	add(r, "inbound_watcher_list", reads, w.list, "List the watchers, with their last errors.")
}

// WatcherView is a line of inbound_watcher_list.
type WatcherView struct {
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

func (w Watchers) view(stored state.Watcher) WatcherView {
	now := w.Store.Clock().Now().UnixMilli()
	health := w.Watchers.Health(stored.ID)
	cursor, _ := state.Cursors.Load(w.Store, stored.CursorKey())

	view := WatcherView{
		ID:         stored.ID,
		Provider:   stored.Provider,
		Alias:      stored.Alias,
		Source:     stored.Source,
		Adapter:    stored.Agent.Adapter,
		Mode:       stored.Mode,
		Interval:   stored.IntervalMs,
		Status:     "stopped",
		Cursor:     json.Number(cursor.Position),
		LastPollAt: clock.Format(health.LastPollTs),
		LastFireAt: clock.Format(stored.LastFireTs),
		Spawned:    stored.Spawned,
		Allow:      stored.Allow,
		AutoReply:  stored.AutoReply,
		Pairing:    stored.Pairing != nil && stored.Pairing.ExpiresTs > now,
		PairedAt:   clock.Format(stored.PairedTs),
		LastError:  health.LastError,
	}
	if stored.Running {
		view.Status = "running"
	}
	if stored.Wire != nil {
		view.Cursor = cursor.Position
	}
	if stored.Wire != nil && stored.Wire.PausedUntilTs > now {
		view.LastError = cmp.Or(view.LastError, stored.Wire.Problem)
	}
	return view
}

func (w Watchers) start(c call, args watcherArgs) (WatcherView, error) {
	wanted, err := w.Settings.read(c, args)
	if err != nil {
		return WatcherView{}, err
	}

	started, err := w.Watchers.Start(wanted.Channel, func(stored *state.Watcher) error {
		// What was kept of the old settings would let the former person in again.
		if stored.PairedTs != wanted.PairedTs {
			return errors.New("someone has just paired with this watcher, so nothing was changed; call again")
		}

		stored.Channel = wanted.Channel
		stored.IntervalMs = wanted.IntervalMs
		stored.Template = wanted.Template
		stored.Agent = wanted.Agent
		stored.Wire = wanted.Wire
		return nil
	})
	if err != nil {
		return WatcherView{}, err
	}

	view := w.view(started)
	switch {
	case started.Wire != nil:
		w.Sessions.RestartIdle() // so that they get the wire's tools
	case len(started.Allow) == 0 && (started.Agent.Cwd != "" || len(started.Agent.Servers) > 0):
		view.Note = "Everyone is a stranger to this watcher, so its sessions get neither cwd nor " +
			"mcpServersForChild. Those are for the people in allow."
	}
	return view, nil
}

type stopWatcherArgs struct {
	ID string `json:"watcherId"`
}

type stopWatcherResult struct {
	OK     bool   `json:"ok"`
	ID     string `json:"watcherId"`
	Status string `json:"status"`
}

func (w Watchers) stop(_ call, args stopWatcherArgs) (stopWatcherResult, error) {
	return stopWatcherResult{OK: true, ID: args.ID, Status: "stopped"}, w.Watchers.Stop(args.ID)
}

func (w Watchers) list(call, protocol.IgnoredArgs) ([]WatcherView, error) {
	views := []WatcherView{}
	for _, stored := range state.Watchers.List(w.Store, "") {
		views = append(views, w.view(stored))
	}
	return views, nil
}
