package session

import (
	"context"
	"log/slog"
	"sync"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/state"
)

// Manager has one worker for each session that has a process or waiting turns.
type Manager struct {
	store   *state.Store
	host    Host
	limits  Limits
	log     *slog.Logger
	slots   slots
	waiters *waiters

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	workers map[string]*worker
}

// NewManager returns a manager with no workers. Wake and Start add them.
func NewManager(store *state.Store, host Host, limits Limits, log *slog.Logger) *Manager {
	ctx, stop := context.WithCancel(context.Background())
	return &Manager{
		store:   store,
		host:    host,
		limits:  limits,
		log:     log,
		slots:   newSlots(limits.Processes, store.Clock()),
		waiters: &waiters{byTurn: map[state.Key]chan Outcome{}},
		ctx:     ctx,
		stop:    stop,
		workers: map[string]*worker{},
	}
}

// Close stops every process. A turn that is cut short stays queued.
func (m *Manager) Close() {
	// Under the lock, so that no worker is added once the wait has begun.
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

	if w, ok := m.workers[id]; ok {
		w.wake()
		return
	}
	if m.ctx.Err() != nil {
		return
	}

	w := m.newWorker(id, started)
	m.workers[id] = w
	m.running.Go(func() {
		w.serve()
		for m.renewOrRetire(w) {
			w.serve()
		}
	})
}

func (m *Manager) newWorker(id string, started chan error) *worker {
	clock := m.store.Clock()
	w := &worker{
		id:      id,
		host:    m.host,
		queue:   queue{id: id, store: m.store, host: m.host},
		slots:   m.slots,
		waiters: m.waiters,
		clock:   clock,
		retry:   backoff.Policy{Clock: clock, First: m.limits.Retry, Longest: longestPause},
		limits:  m.limits,
		log:     m.log,
		woken:   make(chan struct{}, 1),
		started: started,
	}
	w.queue.finished = w.finished
	w.ctx, w.interrupt = context.WithCancel(m.ctx)
	return w
}

// renewOrRetire keeps a worker if a turn may have arrived that it has not looked for, and reports
// whether it did.
func (m *Manager) renewOrRetire(w *worker) bool {
	m.mu.Lock()
	defer m.mu.Unlock()

	mayHaveWork := w.ctx.Err() != nil || len(w.woken) > 0
	w.interrupt()

	if m.ctx.Err() != nil || !mayHaveWork {
		delete(m.workers, w.id)
		return false
	}
	w.stopped.Store(false)
	w.ctx, w.interrupt = context.WithCancel(m.ctx)
	return true
}

// Stop sets a session's turns aside and ends its process. It returns how many turns there were,
// and counts work in the background as one.
func (m *Manager) Stop(tx *state.Tx, id string) int {
	const reason = "stopped"

	queued := tx.Queued(id)
	if m.Status(id).Background {
		queued++
	}
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
		tx.PutAside(id, turn, reason)
		tx.After(func() { m.waiters.announce(state.TurnKey(id, turn.Number), Outcome{Failure: reason}) })
	}

	tx.After(func() { m.interrupt(id) })
	return queued
}

func (m *Manager) interrupt(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()

	if w, ok := m.workers[id]; ok {
		w.stopped.Store(true)
		w.interrupt()
	}
}

// RestartIdle ends the processes that have nothing to do, so that their next ones are launched afresh.
func (m *Manager) RestartIdle() {
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, w := range m.workers {
		status := w.status()
		if status.Alive && !status.Busy && !status.Background {
			w.interrupt()
		}
	}
}

// Status describes a session's process at this moment.
func (m *Manager) Status(id string) Status {
	m.mu.Lock()
	defer m.mu.Unlock()

	w, ok := m.workers[id]
	if !ok || w.ctx.Err() != nil {
		return Status{}
	}
	return w.status()
}

// Await returns a channel for a turn's outcome. Call it before the turn is committed, and call
// forget when done with it.
func (m *Manager) Await(id string, number uint64) (outcome <-chan Outcome, forget func()) {
	turn := state.TurnKey(id, number)
	return m.waiters.add(turn), func() { m.waiters.remove(turn) }
}
