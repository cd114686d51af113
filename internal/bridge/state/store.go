// Package state keeps everything that the bridge must not forget in one bbolt file.
package state

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"agentgram/internal/bridge/clock"
)

const (
	format      = 1
	lockTimeout = time.Second
	maxBatch    = 512
)

var (
	// ErrInUse means that another process has the file open.
	ErrInUse  = errors.New("another bridge is using it")
	errClosed = errors.New("the bridge is shutting down")
)

// Store is the open state file. It is safe for concurrent use.
type Store struct {
	db    *bolt.DB
	token string
	clock clock.Clock

	mu      sync.RWMutex
	closed  bool
	writes  chan write
	drained chan struct{}
}

type write struct {
	change func(*Tx) error
	done   chan error
}

// Open opens the file at path, or makes it. A file that is damaged or too new is left as it is.
func Open(path string, clock clock.Clock) (*Store, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path)
	}
	var token string
	if err == nil {
		token, err = inspect(path)
	}
	var db *bolt.DB
	if err == nil {
		db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistMapType})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("state file %s: %w", path, err)
	}
	s := &Store{db: db, token: token, clock: clock, writes: make(chan write, maxBatch), drained: make(chan struct{})}
	go s.writer()
	return s, nil
}

// create fills the file under another name, so that an empty one at path is always damage.
func create(path string) error {
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(raw *bolt.Tx) error {
		tx := &Tx{raw: raw}
		meta.Put(tx, "format", strconv.Itoa(format))
		meta.Put(tx, "token", rand.Text()+rand.Text())
		return tx.err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// inspect reads the whole file without writing to it, and returns the bridge's token.
func inspect(path string) (token string, err error) {
	damaged := func(cause any) error {
		return fmt.Errorf("it is damaged (%v) and was left untouched; restore it from a backup, or move it away to start empty", cause)
	}
	// bbolt panics on a bad page, and faults on one that lies past the end of the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Size() == 0 {
		return "", damaged("it is empty")
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true, Timeout: lockTimeout, PreLoadFreelist: true})
	if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil {
		return "", damaged(err)
	}
	defer db.Close()
	err = db.View(func(raw *bolt.Tx) error {
		if raw.Size() > info.Size() {
			return damaged("it is cut short")
		}
		tx := &Tx{raw: raw}
		stored, _ := meta.Get(tx, "format")
		if version, _ := strconv.Atoi(stored); version > format {
			return fmt.Errorf("it has format %d, and this agentgram reads only %d: upgrade it", version, format)
		}
		if token, _ = meta.Get(tx, "token"); token == "" {
			return damaged("it holds no bridge token")
		}
		return raw.ForEach(func(table []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error {
				if !intact(table, key, value) {
					return damaged("a record fails its checksum")
				}
				return nil
			})
		})
	})
	return token, err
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
	return s.db.View(func(raw *bolt.Tx) error {
		tx := &Tx{raw: raw, clock: s.clock}
		read(tx)
		return tx.err
	})
}

// Update runs change once and returns when its writes are on disk. If change fails, they are
// undone. Changes that queue up while one commit is flushed share the next; none waits on a timer.
func (s *Store) Update(change func(*Tx) error) error {
	w := write{change, make(chan error, 1)}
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

func (s *Store) commit(first write) {
	raw, err := s.db.Begin(true)
	if err != nil {
		first.done <- err
		return
	}
	batch, wrote := []write{first}, false
	var refusals []error
	var effects []func()
	for i := 0; i < len(batch); i++ {
		tx := &Tx{raw: raw, clock: s.clock}
		refusal := cmp.Or(batch[i].change(tx), tx.err)
		if refusal != nil {
			for _, undo := range slices.Backward(tx.undo) {
				err = errors.Join(err, undo())
			}
		} else {
			wrote, effects = wrote || len(tx.undo) > 0, append(effects, tx.after...)
		}
		refusals = append(refusals, refusal)
		if len(s.writes) > 0 && len(batch) < maxBatch {
			batch = append(batch, <-s.writes)
		}
	}
	if wrote && err == nil {
		err = raw.Commit()
	} else {
		_ = raw.Rollback()
	}
	if err == nil {
		for _, effect := range effects {
			effect()
		}
	}
	for i, w := range batch {
		w.done <- cmp.Or(err, refusals[i])
	}
}
