package state

import (
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/clock"
)

// Dir is the bridge's state folder.
type Dir string

// Open opens the folder's state file, making both if need be.
func (d Dir) Open(clock clock.Clock) (*Store, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	return Open(d.File(), clock)
}

// File is the path of the state file.
func (d Dir) File() string { return filepath.Join(string(d), "bridge.db") }

// AllFiles holds one folder of received files for each session.
func (d Dir) AllFiles() string { return filepath.Join(string(d), "files") }

// Files is where the files that were sent to a session are kept.
func (d Dir) Files(session string) string { return filepath.Join(d.AllFiles(), home.Key(session)) }

// Work is the empty folder of a session that was given no other.
func (d Dir) Work(session string) string { return filepath.Join(string(d), "work", session) }

// Home holds the settings of a session's agent and, for a stranger's, its history.
func (d Dir) Home(session string) string { return filepath.Join(string(d), "homes", session) }
