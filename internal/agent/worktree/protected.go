package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Clients load settings and instructions from the folders that they touch, outside any sandbox, and
// those can name programs to run and files to include. So a worktree is checked out without them.
var (
	settings     = []string{".claude", ".codex", ".gemini", ".agents"}
	instructions = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
)

// serverList counts only at the top of a worktree.
const serverList = ".mcp.json"

// ClientFiles are the names that a client would load from any folder.
func ClientFiles() []string { return slices.Concat(settings, instructions) }

// IsClientFile ignores case, as some file systems do.
func IsClientFile(name string) bool {
	return slices.ContainsFunc(ClientFiles(), func(known string) bool { return strings.EqualFold(known, name) })
}

// HasInstructions tells whether a command has put an agent's instructions at the top of the worktree at dir.
func HasInstructions(dir string) bool {
	return slices.ContainsFunc(instructions, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// Writable tells whether a file tool may write a path, given relative to the worktree.
func Writable(path string) bool {
	if strings.EqualFold(path, serverList) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return strings.EqualFold(name, ".git") || IsClientFile(name)
	})
}

// Frozen lists what commands may not change in the worktree at dir. Each exists, since only what
// exists can be mounted read-only. Git would follow commondir to another config.
func Frozen(dir string) []string {
	var paths []string
	for _, name := range append(frozenFolders(), ".git/hooks", ".git/config", ".git/commondir") {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// frozenFolders stand empty at the top of a worktree, so that no command can create their names.
func frozenFolders() []string { return append([]string{serverList}, settings...) }

func sparsePatterns() string {
	return "/*\n!/" + serverList + "\n!" + strings.Join(ClientFiles(), "\n!") + "\n"
}

// createFrozen creates what Frozen lists. Git ignores the folders, so that `git clean` does not fail on them.
func createFrozen(dir string) error {
	ignored := "/" + strings.Join(frozenFolders(), "\n/") + "\n"
	if err := os.WriteFile(filepath.Join(dir, ".git", "info", "exclude"), []byte(ignored), 0o644); err != nil {
		return err
	}

	if err := emptyFolders(dir, append(frozenFolders(), ".git/hooks")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".git", "commondir"), []byte(".\n"), 0o644)
}

func emptyFolders(dir string, names []string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.RemoveAll(path); err != nil { // the prepare command or a merge can have made it
			return err
		}
		if err := os.Mkdir(path, 0o755); err != nil {
			return err
		}
	}
	return nil
}
