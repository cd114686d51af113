// Package home owns where the agent's side keeps its files, and how they are read and written:
// private to the user, replaced atomically, and marked with a format version.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Variable moves all of Agentgram's files under one folder.
const Variable = "AGENTGRAM_HOME"

// Dirs are the user's folders. Neither need exist yet.
type Dirs struct {
	Config string // tokens, offers and settings
	State  string // the guard's records and finished worktrees
}

// At keeps everything under root.
func At(root string) Dirs { return Dirs{Config: root, State: root} }

// Find returns the folders of the current user.
func Find() (Dirs, error) {
	if root := os.Getenv(Variable); root != "" {
		root, err := filepath.Abs(root)
		return At(root), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, fmt.Errorf("%w: set %s to a folder for Agentgram's files", err, Variable)
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return Dirs{}, err
	}
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state"))
	return Dirs{Config: filepath.Join(config, "agentgram"), State: filepath.Join(state, "agentgram")}, nil
}
