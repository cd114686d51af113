package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"agentgram/internal/clock"
)

const (
	format      = 1
	lockTimeout = time.Second
)

// ErrInUse means that another process has the file open.
var ErrInUse = errors.New("another bridge is using it")

// Open opens the file at path, or makes it. A file that is damaged or too new is left as it is.
func Open(path string, clock clock.Clock) (*Store, error) {
	db, token, err := openChecked(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("state file %s: %w", path, err)
	}

	s := &Store{db: db, token: token, clock: clock, writes: make(chan write, maxBatch), drained: make(chan struct{})}
	s.health.worsened = make(chan struct{}, 1)
	go s.writer()
	return s, nil
}

func openChecked(path string) (db *bolt.DB, token string, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, "", err
		}
	}

	token, err = inspect(path)
	if err != nil {
		return nil, "", err
	}
	db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistMapType})
	return db, token, err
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
		meta.Put(tx, "token", newBridgeToken())
		return tx.err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}

	// Unlike a rename, a link leaves alone the file of a bridge that was quicker.
	err = os.Link(draft, path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func newBridgeToken() string { return rand.Text() + rand.Text() }

func damaged(cause any) error {
	return fmt.Errorf("%w (%v) and was left untouched; "+
		"`agentgram bridge repair` keeps a copy of it and recovers all that is sound", ErrDamaged, cause)
}

// lockToRead takes the lock that bbolt takes to read, which no running bridge lets anyone have.
func lockToRead(path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()

	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	_, err = lock.TryRLockContext(ctx, lockTimeout/20)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrInUse
	}
	return func() { _ = lock.Close() }, err
}

// inspect reads the whole file without writing to it, and returns the bridge's token.
func inspect(path string) (token string, err error) {
	// bbolt panics on a bad page, and faults on one that lies past the end of the file.
	before := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(before)
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()

	unlock, err := lockToRead(path)
	if err != nil {
		return "", err
	}
	defer unlock()

	file, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if err := checkLayout(file); err != nil {
		return "", err
	}

	db, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true, Timeout: lockTimeout, PreLoadFreelist: true})
	if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return "", err
	}
	if err != nil {
		return "", damaged(err)
	}
	defer db.Close()

	err = db.View(func(raw *bolt.Tx) error {
		if raw.Size() > int64(len(file)) {
			return damaged("it is cut short")
		}
		token, err = readMeta(&Tx{raw: raw})
		if err != nil {
			return err
		}
		return checkRecords(raw)
	})
	return token, err
}

func readMeta(tx *Tx) (token string, err error) {
	stored, _ := meta.Get(tx, "format")
	if version, _ := strconv.Atoi(stored); version > format {
		return "", fmt.Errorf("it has format %d, and this agentgram reads only %d: upgrade it", version, format)
	}

	token, _ = meta.Get(tx, "token")
	if token == "" {
		return "", damaged("it holds no bridge token")
	}
	return token, nil
}

func checkRecords(raw *bolt.Tx) error {
	return raw.ForEach(func(table []byte, bucket *bolt.Bucket) error {
		return bucket.ForEach(func(key, value []byte) error {
			if !intact(table, key, value) {
				return damaged("a record fails its checksum")
			}
			if bucket.Get(key) == nil {
				return damaged("a record cannot be found by its key")
			}
			return nil
		})
	})
}
