package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// lease keeps Postgres running. The kernel gives it up for a process that dies.
type lease struct {
	home  home
	pipe  *os.File // open for writing: tells the shell beside Postgres that we are here
	users *os.File // under a shared lock: tells the other users
}

func (h home) pipe() string  { return h.path("users.pipe") }
func (h home) users() string { return h.path("users.lock") }

// takeLease must be called under home.alone.
func takeLease(ctx context.Context, h home) (*lease, error) {
	if !busy(h.users()) {
		// A server without users may have been told to stop already. It cannot be won back,
		// so let it go, and give the next one a pipe of its own.
		if err := h.stop(ctx); err != nil {
			return nil, err
		}
		if err := os.Remove(h.pipe()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err := syscall.Mkfifo(h.pipe(), 0o600); err != nil {
			return nil, &os.PathError{Op: "mkfifo", Path: h.pipe(), Err: err}
		}
	}
	pipe, err := h.open(h.pipe(), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	users, err := h.open(h.users(), os.O_RDONLY|os.O_CREATE)
	if err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	if err := syscall.Flock(int(users.Fd()), syscall.LOCK_SH); err != nil {
		return nil, errors.Join(err, pipe.Close(), users.Close())
	}
	return &lease{h, pipe, users}, nil
}

func (l *lease) giveUp(ctx context.Context) error {
	turn, err := waitForLock(ctx, string(l.home))
	unlock(l.users)
	if err := errors.Join(err, l.pipe.Close()); turn == nil {
		return err
	}
	defer unlock(turn)
	if busy(l.home.users()) {
		return nil
	}
	return l.home.stop(ctx)
}

// stop ends a server that has no users. Its shell has asked it to stop already, unless someone
// killed the shell.
func (h home) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	_ = h.signal(syscall.SIGINT) // fails if it has just ended
	if err := waitUntilFree(ctx, h.data()); err != nil {
		return fmt.Errorf("wait for Postgres (process %d) to shut down: %w", h.postmaster().pid, err)
	}
	return nil
}
