// Package watcher keeps the watchers running. A watcher fetches one account's messages, with no
// public URL.
package watcher

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// LongestPause is the most that a failing watcher waits of its own accord.
const LongestPause = 30 * time.Second

// Source is what a watcher listens to.
type Source interface {
	// Listen stores what arrives until it fails or ctx ends. It calls healthy after each good fetch.
	Listen(ctx context.Context, watcher state.Watcher, healthy func()) error
}

// Watchers runs each watcher as it is stored, and starts it again whenever it fails.
type Watchers struct {
	Store      *state.Store
	Chat, Wire Source
	AllowLists access.AllowLists
	Retries    backoff.Policy
	Group      *background.Group
	Log        *slog.Logger

	restarting sync.Mutex
	runs       sync.Map // a watcher's id, to its latest *run
}

// Resume starts the watchers that were running when the bridge last stopped.
func (ws *Watchers) Resume() {
	for _, watcher := range state.Watchers.List(ws.Store, "") {
		ws.restart(watcher.ID)
	}
}

// Start changes the watcher of an account, or makes one, and runs it.
func (ws *Watchers) Start(account state.Channel, change func(*state.Watcher) error) (state.Watcher, error) {
	watcher := state.Watcher{ID: uuid.NewString(), Channel: account}
	err := ws.Store.Update(func(tx *state.Tx) error {
		if existing, found := tx.WatcherOf(account); found {
			watcher = existing
		}

		before := watcher.Channel
		if err := change(&watcher); err != nil {
			return err
		}
		ws.AllowLists.Changed(tx, before, watcher.Channel)

		watcher.Running = true
		state.Watchers.Put(tx, state.KeyOf(watcher.ID), watcher)
		return nil
	})
	if err != nil {
		return state.Watcher{}, err
	}

	ws.restart(watcher.ID)
	return watcher, nil
}

// Stop ends a watcher, and any pairing that it offers. It keeps its settings and its cursor.
func (ws *Watchers) Stop(id string) error {
	err := ws.Store.Update(func(tx *state.Tx) error {
		watcher, found := state.Watchers.Get(tx, state.KeyOf(id))
		if !found {
			return fmt.Errorf("there is no watcher %q; inbound_watcher_list shows them", id)
		}

		watcher.Running = false
		watcher.Pairing = nil
		state.Watchers.Put(tx, state.KeyOf(id), watcher)
		return nil
	})
	if err != nil {
		return err
	}

	ws.restart(id)
	return nil
}

// Health says how a watcher's latest run in this process is going.
func (ws *Watchers) Health(id string) Health {
	latest, found := ws.runs.Load(id)
	if !found {
		return Health{}
	}
	return latest.(*run).current(ws.Store.Clock().Now())
}

// restart ends the old run before the new one begins, so that a provider never sees two.
func (ws *Watchers) restart(id string) {
	ws.restarting.Lock()
	defer ws.restarting.Unlock()

	if old, found := ws.runs.Load(id); found {
		old.(*run).end()
	}
	watcher, _ := state.Watchers.Load(ws.Store, state.KeyOf(id))
	if !watcher.Running {
		return
	}

	ctx, stop := context.WithCancel(ws.Group.Context())
	next := &run{stop: stop, done: make(chan struct{})}
	started := ws.Group.Go(func(context.Context) {
		defer close(next.done)
		ws.keepListening(ctx, next, watcher)
	})
	if started {
		ws.runs.Store(id, next)
	}
}

func (ws *Watchers) keepListening(ctx context.Context, r *run, watcher state.Watcher) {
	source := ws.Chat
	if watcher.Wire != nil {
		source = ws.Wire
	}

	clock := ws.Store.Clock()
	for ctx.Err() == nil {
		err := source.Listen(ctx, watcher, func() { r.succeeded(clock.Now()) })
		if ctx.Err() != nil {
			return
		}

		failures := r.failed(clock.Now(), ws.Store.Redact(provider.Explain(err)))
		if failures == 1 {
			ws.Log.Warn("a watcher failed and will keep trying",
				"provider", watcher.Provider, "alias", watcher.Alias, "error", err)
		}
		_ = ws.Retries.Wait(ctx, failures, err)
	}
}
