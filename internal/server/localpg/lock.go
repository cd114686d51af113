package localpg

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/sethvargo/go-retry"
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

// isHeld reports whether tryLock failed because someone holds the lock.
func isHeld(err error) bool { return errors.Is(err, syscall.EWOULDBLOCK) }

func waitForLock(ctx context.Context, path string) (*os.File, error) {
	return retry.DoValue(ctx, retry.NewConstant(pollPeriod), func(context.Context) (*os.File, error) {
		file, err := tryLock(path)
		if isHeld(err) {
			return nil, retry.RetryableError(err)
		}
		return file, err
	})
}

// unlock does not rely on closing alone: a child that is being forked may hold a copy of the file.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

// isLocked reports whether anyone holds a lock on path.
func isLocked(path string) bool {
	file, err := tryLock(path)
	if err == nil {
		unlock(file)
	}
	return isHeld(err)
}

func waitUntilFree(ctx context.Context, path string) error {
	return retry.Constant(ctx, pollPeriod, func(context.Context) error {
		if isLocked(path) {
			return retry.RetryableError(syscall.EWOULDBLOCK)
		}
		return nil
	})
}
