package state

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// writePause is the wait before a change is tried again on a file that could not be written.
const writePause = time.Second

var (
	// ErrUnwritable means that a change did not reach the disk. It may pass, as when the disk is full.
	ErrUnwritable = errors.New("the bridge's state file cannot be written")
	// ErrDamaged means that the file does not hold what was written to it.
	ErrDamaged = errors.New("it is damaged")
)

// health is what is wrong with the file. Every read and write reports to it, so that no error goes
// unseen even where the caller has no way to return one.
type health struct {
	// worsened holds a token when a fault has appeared since it was last taken.
	worsened chan struct{}

	mu sync.Mutex
	// damage is for good. unwritable lasts until a write succeeds.
	damage     error
	unwritable error
}

// note records an error if it is about the file.
func (h *health) note(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()

	switch {
	case errors.Is(err, ErrDamaged) && h.damage == nil:
		h.damage = err
	case errors.Is(err, ErrUnwritable) && h.unwritable == nil:
		h.unwritable = err
	default:
		return
	}

	select {
	case h.worsened <- struct{}{}:
	default:
	}
}

func (h *health) wrote() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unwritable = nil
}

func (h *health) faults() (damage, unwritable error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.damage, h.unwritable
}

// Broken says why the file cannot be used at this moment, or returns nil.
func (s *Store) Broken() error { return cmp.Or(s.health.faults()) }

// Worsened receives when Broken has a new answer. It is for one receiver.
func (s *Store) Worsened() <-chan struct{} { return s.health.worsened }

// Insist is Update for a change that records something already done, which must not be done again.
// While the file cannot be written it keeps trying, until ctx ends. So change may run more than once.
func (s *Store) Insist(ctx context.Context, change func(*Tx) error) error {
	for {
		err := s.Update(change)
		if !errors.Is(err, ErrUnwritable) {
			return err
		}
		if stopped := s.clock.Sleep(ctx, writePause); stopped != nil {
			return err
		}
	}
}
