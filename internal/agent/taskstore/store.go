// Package taskstore keeps the tasks that this machine holds or has held: a record and a worktree
// for each. All of it is on disk, shared by hooks, servers and commands.
package taskstore

import (
	"path/filepath"

	"agentgram/internal/agent/home"
)

// Store is one user's tasks.
type Store struct {
	dir string
}

// At returns the store in a user's state folder.
func At(dirs home.Dirs) Store { return Store{dir: dirs.State} }

// The store's folders.
const (
	activeDir   = "active"   // a folder for each task that is held
	finishedDir = "finished" // the same folders afterwards, with the work in them
	locksDir    = "locks"
)

func (s Store) path(parts ...string) string {
	return filepath.Join(s.dir, filepath.Join(parts...))
}
