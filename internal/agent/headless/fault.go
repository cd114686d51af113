package headless

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

// ErrHoldEnded means that the task is no longer held on this machine.
var ErrHoldEnded = errors.New("the hold has ended")

// ErrBudgetSpent means that the turn was stopped at its MaxCost.
var ErrBudgetSpent = errors.New("the turn has spent its budget")

// Failure is a turn that went wrong because of its task or its agent. Reason may be published.
type Failure struct{ Reason string }

func (f *Failure) Error() string { return f.Reason }

// Kind is what a machine lacks.
type Kind string

const (
	NotInstalled Kind = "no client"
	Sandbox      Kind = "no sandbox"
	Unguarded    Kind = "no guard"
	Login        Kind = "no login"
	Quota        Kind = "no quota"
	Network      Kind = "no network"
	Disk         Kind = "no disk"
	// NoCommand is a command line that the shell cannot find or run. Waiting does not help.
	NoCommand Kind = "--command cannot be run"
	// Broken is a client that does not start, or a file of the owner's that cannot be read.
	Broken Kind = "the agent cannot start"
)

// Fault is a turn that went wrong because of the machine. Any other task would have met it too.
type Fault struct {
	Kind Kind
	// Detail is for the owner alone, since it can name their files.
	Detail string
	// Until is when a quota is reset, if that is known.
	Until time.Time
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s", f.Kind, f.Detail) }

// asFault takes any error of our own for the machine's.
func asFault(ctx context.Context, err error) error {
	_, isFault := errors.AsType[*Fault](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isFault, errors.Is(err, ErrHoldEnded), errors.Is(err, ErrBudgetSpent):
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return &Fault{Kind: Disk, Detail: err.Error()}
	}
	return &Fault{Kind: Broken, Detail: err.Error()}
}

// leastFree is the room below which a disk counts as full. Programs clean up after a write that failed, so a disk
// that has just been full has a little room again.
const leastFree = 32 << 20

func checkDisk(dirs []string) error {
	for _, dir := range dirs {
		var disk syscall.Statfs_t
		if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 { // It is not there yet, or tells no size.
			continue
		}
		if free := disk.Bavail * uint64(disk.Bsize); free < leastFree { //nolint:gosec // A size is not negative.
			return &Fault{Kind: Disk, Detail: fmt.Sprintf("the disk that holds %s has %d MB free", dir, free>>20)}
		}
	}
	return nil
}
