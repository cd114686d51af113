package localpg

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

const pollPeriod = 10 * time.Millisecond

// tryLock locks a file or a folder. The lock passes to a child that inherits the file.
func tryLock(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(&os.PathError{Op: "lock", Path: path, Err: err}, file.Close())
	}
	return file, nil
}

func waitForLock(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := tryLock(path)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return file, err
		}
		if err := pause(ctx, pollPeriod); err != nil {
			return nil, err
		}
	}
}

// unlock does not rely on closing alone: a child that is being forked may hold a copy of the file.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

// busy reports whether anyone holds a lock on path.
func busy(path string) bool {
	file, err := tryLock(path)
	if err == nil {
		unlock(file)
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}

func waitUntilFree(ctx context.Context, path string) error {
	for busy(path) {
		if err := pause(ctx, pollPeriod); err != nil {
			return err
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
