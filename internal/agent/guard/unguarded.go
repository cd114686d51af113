package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"agentgram/internal/agent/home"
)

// unguardedLog remembers the conversations that have used a tool without the guard. Such a conversation may know
// the owner's secrets, and turning the guard on later does not take them out of it.
//
// With each it keeps an offset in its transcript, before which there is nothing more to look for.
type unguardedLog struct{ Dirs home.Dirs }

func (l unguardedLog) path(id string) string {
	return filepath.Join(l.Dirs.State, "unguarded", home.Key(id))
}

// add does not sync, since the hook of every conversation's first call waits for it.
func (l unguardedLog) add(id string, offset int64) error {
	if err := os.MkdirAll(filepath.Dir(l.path(id)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(l.path(id), strconv.AppendInt(nil, offset, 10), 0o600)
}

func (l unguardedLog) find(id string) (offset int64, found bool) {
	text, err := os.ReadFile(l.path(id))
	offset, _ = strconv.ParseInt(string(text), 10, 64) // Without an offset, the whole transcript is read.
	return offset, !errors.Is(err, fs.ErrNotExist)
}
