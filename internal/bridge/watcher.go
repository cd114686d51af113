package bridge

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const longestListenPause = 30 * time.Second

// watchers holds what is known only of the watchers that have run in this process.
type watchers struct {
	syncing sync.Mutex
	runs    sync.Map // id to *watch
}

// watch is one run of a watcher.
type watch struct {
	stop context.CancelFunc
	done chan struct{}

	mu       sync.Mutex
	health   health
	failures int
}

type health struct {
	lastPollTs int64
	lastError  string
}

func (w *watch) note(problem string) (failures int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.health = health{now(), problem}
	if w.failures++; problem == "" {
		w.failures = 0
	}
	return w.failures
}

func (ws *watchers) health(id string) health {
	stored, ok := ws.runs.Load(id)
	if !ok {
		return health{}
	}
	w := stored.(*watch)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.health
}

// syncWatcher makes a watcher run as it is stored. The old run ends before the new one begins,
// so that a provider never sees two.
func (b *Bridge) syncWatcher(id string) {
	b.watchers.syncing.Lock()
	defer b.watchers.syncing.Unlock()
	if old, ok := b.watchers.runs.Load(id); ok {
		old.(*watch).stop()
		<-old.(*watch).done
	}
	watcher, _ := state.Watchers.Load(b.store, state.KeyOf(id))
	if !watcher.Running {
		return
	}
	ctx, stop := context.WithCancel(b.ctx)
	w := &watch{stop: stop, done: make(chan struct{})}
	if b.background(func() {
		defer close(w.done)
		b.watch(ctx, w, watcher)
	}) {
		b.watchers.runs.Store(id, w)
	}
}

func (b *Bridge) watch(ctx context.Context, w *watch, watcher state.Watcher) {
	for {
		err := b.listen(ctx, watcher, func() { w.note("") })
		if ctx.Err() != nil {
			return
		}
		failures := w.note(b.store.Redact(provider.Explain(err)))
		if failures == 1 {
			b.warn("a watcher failed and will keep trying", err, "provider", watcher.Provider, "alias", watcher.Alias)
		}
		if b.retries(longestListenPause).Wait(ctx, failures, err) != nil {
			return
		}
	}
}

func cursorKey(c state.Channel) state.Key { return state.KeyOf(c.Provider, c.Alias, c.Source) }

func (b *Bridge) listen(ctx context.Context, watcher state.Watcher, healthy func()) error {
	if watcher.Wire != nil {
		return b.listenToWire(ctx, watcher, healthy)
	}
	return b.providers[watcher.Provider].Listen(ctx, provider.Feed{
		Alias: watcher.Alias, Source: watcher.Source, Interval: time.Duration(watcher.IntervalMs) * time.Millisecond,
		Clock: b.config.Clock,
		Cursor: func() (string, time.Duration) {
			cursor, _ := state.Cursors.Load(b.store, cursorKey(watcher.Channel))
			if cursor.MovedTs == 0 {
				return cursor.Position, 0
			}
			return cursor.Position, time.Since(time.UnixMilli(cursor.MovedTs))
		},
		Deliver: func(messages []provider.Message, position string) error {
			err := b.store.Update(func(tx *state.Tx) error {
				in := inlet{name: "watcher/" + watcher.Provider + "/" + watcher.Alias, watcher: watcher.ID}
				verdicts, err := b.route(tx, in, messages)
				fired := slices.ContainsFunc(verdicts, func(v verdict) bool { return v.SessionID != "" })
				advance(tx, watcher, position, fired)
				return err
			})
			if err == nil {
				healthy()
			}
			return err
		},
	})
}

// advance moves a watcher's cursor, in the change that stores what came before it.
func advance(tx *state.Tx, watcher state.Watcher, position string, fired bool) {
	if cursor, _ := state.Cursors.Get(tx, cursorKey(watcher.Channel)); position != "" && (position != cursor.Position || fired) {
		state.Cursors.Put(tx, cursorKey(watcher.Channel), state.Cursor{Position: position, MovedTs: now()})
	}
	if fired {
		state.Watchers.Edit(tx, state.KeyOf(watcher.ID), func(w *state.Watcher) { w.LastFireTs = now() })
	}
}

// saveWatcher starts a watcher, or changes the one that already serves its account and source.
func (b *Bridge) saveWatcher(channel state.Channel, change func(*state.Watcher) error) (state.Watcher, error) {
	watcher := state.Watcher{ID: uuid.NewString(), Channel: channel}
	err := b.store.Update(func(tx *state.Tx) error {
		for _, existing := range state.Watchers.Scan(tx, "") {
			if cursorKey(existing.Channel) == cursorKey(channel) {
				watcher = existing
			}
		}
		watcher.Running = true
		before := watcher.Channel
		err := change(&watcher)
		b.changeAllow(tx, before, watcher.Channel)
		state.Watchers.Put(tx, state.KeyOf(watcher.ID), watcher)
		return err
	})
	if err == nil {
		b.syncWatcher(watcher.ID)
	}
	return watcher, err
}
