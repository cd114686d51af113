// Package home owns where the agent's side keeps its files, and how they are read and written:
// private to the user, replaced atomically, and marked with a format version.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

// Find returns the folders of the current user. A relative path is refused: the guard runs in many
// folders, a task's among them, and must find the same files from each.
func Find() (Dirs, error) {
	for _, name := range []string{Variable, "XDG_STATE_HOME"} {
		path := os.Getenv(name)
		if path != "" && !filepath.IsAbs(path) {
			return Dirs{}, fmt.Errorf("%s is %q, and must be an absolute path", name, path)
		}
	}
	if root := os.Getenv(Variable); root != "" {
		return At(filepath.Clean(root)), nil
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

// SetupRecord is the file in which setup lists what it added to a client's settings.
func (d Dirs) SetupRecord(client string) string {
	return filepath.Join(d.Config, "setup", client+".json")
}

// Expand puts the user's home in place of a leading ~.
func Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
