package session

import (
	"context"
	"log/slog"
	"sync"

	"agentgram/internal/bridge/clock"
	"agentgram/internal/bridge/state"
)

// Manager has one worker for each session that has a process or waiting turns.
type Manager struct {
	store  *state.Store
	clock  clock.Clock
	host   Host
	limits Limits
	log    *slog.Logger

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// slots holds one token for each process. A worker that finds it full offers a channel on
	// wanted; an idle worker takes that, stops its process, and closes it to hand over its slot.
	slots  chan struct{}
	wanted chan chan struct{}

	mu      sync.Mutex
	workers map[string]*worker
	waiters map[state.Key]chan Outcome
}

func NewManager(store *state.Store, host Host, limits Limits, log *slog.Logger) *Manager {
	ctx, stop := context.WithCancel(context.Background())
	return &Manager{
		store: store, clock: store.Clock(), host: host, limits: limits, log: log, ctx: ctx, stop: stop,
		slots: make(chan struct{}, limits.Processes), wanted: make(chan chan struct{}),
		workers: map[string]*worker{}, waiters: map[state.Key]chan Outcome{},
	}
}

// Close stops every process. A turn that is cut short stays queued.
func (m *Manager) Close() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.running.Wait()
}

// Wake has a session look at its queue. It does not block.
func (m *Manager) Wake(id string) { m.wake(id, nil) }

// Start opens a new session's process, and reports how that went.
func (m *Manager) Start(id string) <-chan error {
	started := make(chan error, 1)
	m.wake(id, started)
	return started
}

func (m *Manager) wake(id string, started chan error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if w := m.workers[id]; w != nil {
		select {
		case w.woken <- struct{}{}:
		default:
		}
	} else if m.ctx.Err() == nil {
		w = &worker{Manager: m, id: id, woken: make(chan struct{}, 1), started: started}
		w.ctx, w.interrupt = context.WithCancel(m.ctx)
		m.workers[id] = w
		m.running.Go(func() {
			for w.serve(); m.renew(w); {
				w.serve()
			}
		})
	}
}

// renew retires a worker, unless a turn may have arrived that it has not looked for.
func (m *Manager) renew(w *worker) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	again := m.ctx.Err() == nil && (w.ctx.Err() != nil || len(w.woken) > 0)
	if w.interrupt(); again {
		w.ctx, w.interrupt = context.WithCancel(m.ctx)
	} else {
		delete(m.workers, w.id)
	}
	return again
}

// Stop sets a session's turns aside and ends its process. It returns how many turns there were.
func (m *Manager) Stop(tx *state.Tx, id string) int {
	queued := tx.Queued(id)
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
		tx.PutAside(id, turn, "stopped")
		tx.After(func() { m.announce(id, turn.Number, Outcome{Failure: "stopped"}) })
	}
	tx.After(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if w := m.workers[id]; w != nil {
			w.interrupt()
		}
	})
	return queued
}

// RestartIdle ends the processes that have nothing to do, so that their next ones are launched afresh.
func (m *Manager) RestartIdle() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.workers {
		if w.process.Load() != nil && !w.busy.Load() {
			w.interrupt()
		}
	}
}

func (m *Manager) Status(id string) Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.workers[id]
	if w == nil || w.ctx.Err() != nil {
		return Status{}
	}
	p := w.process.Load()
	return Status{Alive: p != nil && !p.dead(), Busy: w.busy.Load()}
}

// Await returns a channel for a turn's outcome. Call it before the turn is committed, and call
// forget when done with it.
func (m *Manager) Await(id string, number uint64) (outcome <-chan Outcome, forget func()) {
	key, waiter := state.TurnKey(id, number), make(chan Outcome, 1)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiters[key] = waiter
	return waiter, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.waiters, key)
	}
}

func (m *Manager) announce(id string, number uint64, outcome Outcome) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case m.waiters[state.TurnKey(id, number)] <- outcome:
	default:
	}
}

// acquire takes a slot: a free one if there is any, else that of the worker idle for longest.
func (m *Manager) acquire(ctx context.Context) error {
	select {
	case m.slots <- struct{}{}:
		return nil
	default:
	}
	handover := make(chan struct{})
	select {
	case m.slots <- struct{}{}:
	case m.wanted <- handover:
		<-handover
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}
