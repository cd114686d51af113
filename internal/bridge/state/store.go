// Package state keeps everything that the bridge must not forget in one bbolt file.
package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"

	"agentgram/internal/clock"
)

// maxBatch is the most changes that share one commit.
const maxBatch = 512

var errClosed = errors.New("the bridge is shutting down")

// Store is the open state file. It is safe for concurrent use.
type Store struct {
	db    *bolt.DB
	token string
	clock clock.Clock

	health health

	mu      sync.RWMutex
	closed  bool
	writes  chan write
	drained chan struct{}
}

type write struct {
	change func(*Tx) error
	done   chan error
}

// Token is the bearer token of the bridge's owner. It never changes.
func (s *Store) Token() string { return s.token }

// Clock is the clock that every stored time comes from.
func (s *Store) Clock() clock.Clock { return s.clock }

// Close finishes the queued writes and releases the file.
func (s *Store) Close() error {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		close(s.writes)
	}
	s.mu.Unlock()

	<-s.drained
	return s.db.Close()
}

// View reads a snapshot. It must not be called from inside Update.
func (s *Store) View(read func(*Tx)) error {
	err := s.db.View(func(raw *bolt.Tx) error {
		tx := &Tx{raw: raw, clock: s.clock}
		read(tx)
		return tx.err
	})
	s.health.note(err)
	return err
}

// Update runs change once and returns when its writes are on disk. If change fails, they are
// undone. Changes that queue up while one commit is flushed share the next; none waits on a timer.
func (s *Store) Update(change func(*Tx) error) error {
	w := write{change: change, done: make(chan error, 1)}

	s.mu.RLock()
	if s.closed {
		w.done <- errClosed
	} else {
		s.writes <- w
	}
	s.mu.RUnlock()

	return <-w.done
}

func (s *Store) writer() {
	defer close(s.drained)
	for first := range s.writes {
		s.commit(first)
	}
}

// commit runs a change, and those that queue up meanwhile, in one transaction.
func (s *Store) commit(first write) {
	// A change could rest on a record that was not read, so a damaged file takes none.
	if damage, _ := s.health.faults(); damage != nil {
		first.done <- damage
		return
	}
	raw, err := s.db.Begin(true)
	if err != nil {
		first.done <- err
		return
	}

	b := batch{raw: raw, clock: s.clock, health: &s.health}
	b.run(first)
	for len(s.writes) > 0 && len(b.writes) < maxBatch {
		b.run(<-s.writes)
	}
	b.finish()
}

// batch is the changes that share a transaction.
type batch struct {
	raw    *bolt.Tx
	clock  clock.Clock
	health *health

	// refusals has each write's own error, and err is one that fails them all.
	writes   []write
	refusals []error
	err      error

	changed bool
	effects []func()
}

// run undoes a change that fails, so that the others can still be committed.
func (b *batch) run(w write) {
	tx := &Tx{raw: b.raw, clock: b.clock}
	refusal := w.change(tx)
	refusal = cmp.Or(tx.err, refusal)
	b.health.note(refusal)
	b.writes = append(b.writes, w)
	b.refusals = append(b.refusals, refusal)

	if refusal != nil {
		for _, undo := range slices.Backward(tx.undo) {
			b.err = errors.Join(b.err, undo())
		}
		return
	}
	b.changed = b.changed || len(tx.undo) > 0
	b.effects = append(b.effects, tx.after...)
}

func (b *batch) flush() error {
	if err := b.raw.Commit(); err != nil {
		err = fmt.Errorf("%w: %w", ErrUnwritable, err)
		b.health.note(err)
		return err
	}
	b.health.wrote()
	return nil
}

// finish spares the disk a flush if nothing has changed.
func (b *batch) finish() {
	if b.changed && b.err == nil {
		b.err = b.flush()
	} else {
		_ = b.raw.Rollback()
	}

	if b.err == nil {
		for _, effect := range b.effects {
			effect()
		}
	}
	for i, w := range b.writes {
		w.done <- cmp.Or(b.err, b.refusals[i])
	}
}
