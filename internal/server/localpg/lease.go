package localpg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// lease keeps Postgres running. The kernel gives it up for a process that dies.
type lease struct {
	home  home
	pipe  *os.File // open for writing: tells the launcher's shell that we are here
	users *os.File // under a shared lock: tells the other users
}

func (h home) pipe() string  { return h.path("users.pipe") }
func (h home) users() string { return h.path("users.lock") }

// takeLease must be called under home.alone.
func takeLease(ctx context.Context, h home) (*lease, error) {
	if !isLocked(h.users()) {
		// A server without users may have been told to stop already. That cannot be undone,
		// so wait for it to end, and give the next one a pipe of its own.
		if err := h.stop(ctx); err != nil {
			return nil, err
		}
		if err := replacePipe(h.pipe()); err != nil {
			return nil, err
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
	return &lease{home: h, pipe: pipe, users: users}, nil
}

func replacePipe(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return nil
}

// release ends the lease, even if it fails. The last user also waits for Postgres to shut down.
func (l *lease) release(ctx context.Context) error {
	homeLock, err := waitForLock(ctx, string(l.home))
	unlock(l.users)
	_ = l.pipe.Close() // nothing was written to it
	if err != nil {
		return err
	}
	defer unlock(homeLock)

	if isLocked(l.home.users()) {
		return nil
	}
	return l.home.stop(ctx)
}
