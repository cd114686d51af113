package taskstore

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

const (
	// WatchEvery is how often a running command should ask whether its task has ended.
	WatchEvery = 500 * time.Millisecond
	// fileToolTime is how long a client is given to act on a path that the hook has judged.
	fileToolTime = 500 * time.Millisecond
)

// Folder holds the task's record. Its commands must not reach it.
func (t *Task) Folder() string { return t.folder }

// Home is the private home folder of the task's commands.
func (t *Task) Home() string { return t.file(homeDir) }

// Ended tells whether the hold has ended since the task was read.
func (t *Task) Ended() bool { return !exists(t.file(taskFile)) }

// StartCommand marks a command as running until done is called. It first waits for a file tool that
// was just let through.
func (t *Task) StartCommand() (done func(), err error) {
	running := flock.New(t.file(runningFile))
	if err := running.RLock(); err != nil {
		return nil, err
	}
	time.Sleep(min(fileToolTime, time.Until(t.stamped(fileToolFile).Add(fileToolTime))))
	return func() { _ = running.Close() }, nil
}

// ExcludeCommands waits for the task's commands to end, and keeps new ones out until release is called.
func (t *Task) ExcludeCommands(timeout time.Duration) (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	running := flock.New(t.file(runningFile))
	_, err = running.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = running.Close() }, err
}

// NoteFileTool records that a file tool was let through, which holds up the next command briefly.
func (t *Task) NoteFileTool() error { return t.stamp(fileToolFile) }

// Packages holds the part of the owner's package caches that the task's commands can read.
func (t *Task) Packages() string { return t.file("packages") }
