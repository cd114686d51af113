package sweep

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/state"
)

// strangerMemory is how long the folders of a stranger's session outlast its last turn. Anyone can have them made.
const strangerMemory = 30 * 24 * time.Hour

// removeStrangersFolders keeps the sessions themselves. One that is written to again starts a new conversation.
func (s Sweeper) removeStrangersFolders() error {
	var idle []string
	err := s.Store.View(func(tx *state.Tx) {
		for _, session := range state.Sessions.Scan(tx, "") {
			if session.Stranger && tx.Queued(session.ID) == 0 {
				idle = append(idle, session.ID)
			}
		}
	})

	horizon := s.Store.Clock().Now().Add(-strangerMemory)
	for _, id := range idle {
		// An agent adds to its history in every turn.
		if !changedSince(s.Dir.Home(id), horizon) {
			err = errors.Join(err, home.RemoveAll(s.Dir.Home(id)), home.RemoveAll(s.Dir.Work(id)))
		}
	}
	return err
}

// changedSince reports whether anything in a folder is newer than the horizon. What cannot be read is not.
func changedSince(dir string, horizon time.Time) (changed bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}

		info, err := entry.Info()
		if err == nil && info.ModTime().After(horizon) {
			changed = true
			return fs.SkipAll
		}
		return nil
	})
	return changed
}
