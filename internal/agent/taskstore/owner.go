package taskstore

import (
	"errors"
	"io/fs"
	"sync"

	"github.com/gofrs/flock"
)

// Owner marks the tasks that one live process acts for. The mark is a lock, so it goes with the
// process however that ends. The zero Owner has no task.
type Owner struct {
	mu    sync.Mutex
	locks map[ownedHold]*flock.Flock
}

type ownedHold struct {
	worktree string
	key      string
	attempt  int
}

func (t *Task) ownedHold() ownedHold { return ownedHold{t.Worktree, t.Key, t.Attempt} }

// Take marks a task. The lock is shared, since a conversation can be resumed in a second process.
func (o *Owner) Take(task *Task) error {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.locks[task.ownedHold()] != nil {
		return nil
	}
	o.dropEnded()

	lock := flock.New(task.file(ownerFile))
	if err := lock.RLock(); err != nil {
		return err
	}
	if o.locks == nil {
		o.locks = map[ownedHold]*flock.Flock{}
	}
	o.locks[task.ownedHold()] = lock
	return nil
}

// dropEnded closes the locks of tasks that other processes have ended.
func (o *Owner) dropEnded() {
	for hold, lock := range o.locks {
		if !exists(lock.Path()) {
			_ = lock.Close()
			delete(o.locks, hold)
		}
	}
}

// Has tells whether this owner has taken a task.
func (o *Owner) Has(task *Task) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.locks[task.ownedHold()] != nil
}

// Drop removes this owner's mark from a task.
func (o *Owner) Drop(task *Task) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if lock := o.locks[task.ownedHold()]; lock != nil {
		_ = lock.Close() // closing the file frees it in any case
		delete(o.locks, task.ownedHold())
	}
}

// Close removes all of this owner's marks.
func (o *Owner) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()

	for _, lock := range o.locks {
		_ = lock.Close()
	}
	o.locks = nil
}

// IsOwned tells whether any live process has taken the task.
func (t *Task) IsOwned() (bool, error) {
	lock := flock.New(t.file(ownerFile))
	defer lock.Close()

	free, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) { // it has just ended
		return false, nil
	}
	return !free, err
}
