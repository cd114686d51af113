package state

import (
	"cmp"

	bolt "go.etcd.io/bbolt"

	"agentgram/internal/clock"
)

// Tx is one reader's snapshot or one writer's change. The first storage error sticks to it and
// fails the whole, so tables return none.
type Tx struct {
	raw   *bolt.Tx
	clock clock.Clock
	err   error
	undo  []func() error
	after []func()
}

// Now is the time as it is stored, in Unix milliseconds.
func (tx *Tx) Now() int64 { return tx.clock.Now().UnixMilli() }

// After runs effect once the change is on disk. It must not block or use the store.
func (tx *Tx) After(effect func()) { tx.after = append(tx.after, effect) }

// fail keeps the first error.
func (tx *Tx) fail(err error) { tx.err = cmp.Or(tx.err, err) }
