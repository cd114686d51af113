package packages

import (
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
)

// dependencies are the files of the owner's caches that a commit's lock files name.
type dependencies struct {
	home.Format
	Go  []string `json:"go"`
	NPM []string `json:"npm"`
}

// recordPath is among git's hooks, because no task can write there, and the folder moves with the worktree.
func recordPath(worktree string) string {
	return filepath.Join(worktree, ".git", "hooks", "packages.json")
}

// Record notes what a new worktree depends on. It must run before a task can change the lock files there.
func Record(worktree string) error {
	var needs dependencies
	err := filepath.WalkDir(worktree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if entry.Type().IsRegular() {
			return needs.add(path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return home.Write(recordPath(worktree), &needs)
}

func (d *dependencies) add(path string) error {
	switch filepath.Base(path) {
	case "go.sum", "go.work.sum":
		text, err := os.ReadFile(path)
		d.Go = append(d.Go, goSumFiles(string(text))...)
		return err
	case "package-lock.json", "npm-shrinkwrap.json":
		text, err := os.ReadFile(path)
		d.NPM = append(d.NPM, npmLockFiles(string(text))...)
		return err
	}
	return nil
}
