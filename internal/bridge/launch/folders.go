package launch

import (
	"fmt"
	"os"
	"path/filepath"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// makeFolders makes the folders that a session needs, and names them in its options.
func (l Launcher) makeFolders(options *adapter.Options, s state.Session, filesDir string) error {
	if s.Stranger {
		if err := l.moveToScratch(&s); err != nil {
			return err
		}
	}

	homeDir := state.Dir(l.StateDir).Home(s.ID)
	needed := []string{filesDir, filepath.Join(homeDir, "tmp")}
	if sandbox.Within(state.Dir(l.StateDir).Work(""), s.Cwd) {
		needed = append(needed, s.Cwd)
	}
	for _, dir := range needed {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}

	// Starting a program in a missing folder fails as if the program were missing.
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return session.Final(fmt.Errorf("its folder %s has been moved or deleted, or cannot be opened", s.Cwd))
	}

	options.Dir = s.Cwd
	options.FilesDir = filesDir
	options.HomeDir = gate.RealPath(homeDir)
	options.InstallDir = filepath.Join(l.StateDir, "adapters")
	options.Folders = gate.FoldersOf(
		[]string{s.Cwd, filesDir},
		[]string{l.StateDir, l.RuntimeFile, l.Home.Config, l.Home.State},
	)
	return nil
}

// moveToScratch takes the owner's folder from a stranger's session that was stored with one. It
// changes the stored session, because that is where the bridge's tools look for files to send.
func (l Launcher) moveToScratch(s *state.Session) error {
	scratch := state.Dir(l.StateDir).Work(s.ID)
	if s.Cwd == scratch {
		return nil
	}

	s.Cwd = scratch
	return l.Store.Update(func(tx *state.Tx) error {
		state.Sessions.Edit(tx, state.KeyOf(s.ID), func(stored *state.Session) { stored.Cwd = scratch })
		return nil
	})
}
