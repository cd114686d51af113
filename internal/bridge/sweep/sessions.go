package sweep

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/state"
)

// strangerMemory is how long a stranger's session outlasts its last turn. Anyone can have one made.
const strangerMemory = 30 * 24 * time.Hour

// expireStrangers deletes the sessions of strangers who have stopped writing. One who writes again gets a new one.
func (s Sweeper) expireStrangers() error {
	horizon := s.Store.Clock().Now().Add(-strangerMemory)
	unused := func(tx *state.Tx, session state.Session) bool {
		return session.Stranger && session.LastUsedTs() < horizon.UnixMilli() && tx.Queued(session.ID) == 0
	}

	var old []string
	err := s.Store.View(func(tx *state.Tx) {
		for _, session := range state.Sessions.Scan(tx, "") {
			if unused(tx, session) {
				old = append(old, session.ID)
			}
		}
	})

	// A session may have been stored without the time of its last turn, but its agent writes history in each.
	old = slices.DeleteFunc(old, func(id string) bool { return changedSince(s.Dir.Home(id), horizon) })

	for chunk := range slices.Chunk(old, chunkSize) {
		err = errors.Join(err, s.Store.Update(func(tx *state.Tx) error {
			for _, id := range chunk {
				// It may have been written to since it was listed.
				if session, found := state.Sessions.Get(tx, state.KeyOf(id)); found && unused(tx, session) {
					tx.DeleteSession(id)
				}
			}
			return nil
		}))
	}
	return err
}

// RemoveFolders removes what the bridge made for the sessions that were deleted. A working folder
// stays while a later conversation, begun with /new, still works in it.
func (s Sweeper) RemoveFolders() error {
	var folders []string
	err := s.Store.View(func(tx *state.Tx) {
		inUse := map[string]bool{}
		for _, session := range state.Sessions.Scan(tx, "") {
			inUse[session.Cwd] = true
		}

		for _, deletion := range state.Deleted.Scan(tx, "") {
			if id := deletion.SessionID; tx.WasDeleted(id) {
				folders = append(folders, s.foldersOf(id)...)
			}
		}
		folders = slices.DeleteFunc(folders, func(folder string) bool { return inUse[folder] })
	})
	if err != nil {
		return err
	}

	for _, folder := range folders {
		err = errors.Join(err, home.RemoveAll(folder))
	}
	return err
}

func (s Sweeper) foldersOf(id string) []string {
	// The id of an attached session is any text that a caller chose, so it must never be taken for a path.
	if err := uuid.Validate(id); err != nil {
		return []string{s.Dir.Files(id)}
	}
	return []string{s.Dir.Files(id), s.Dir.Home(id), s.Dir.Work(id)}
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
