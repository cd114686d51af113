package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// DisarmedGit is what Disarm calls the .git of a nested repository.
const DisarmedGit = ".git.disarmed"

// Disarm renames the .git of every repository nested in the worktree at dir. A task can write their
// config, so even the owner's `git status` at the top could run a program that it names.
func Disarm(dir string) error { return renameNested(dir, ".git", DisarmedGit) }

// Rearm undoes Disarm, for a task that goes on in the sandbox.
func Rearm(dir string) error { return renameNested(dir, DisarmedGit, ".git") }

func renameNested(dir, from, to string) error {
	var failures error
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return nil // git cannot read it either
		}
		if err != nil || !strings.EqualFold(entry.Name(), from) || filepath.Dir(path) == dir {
			return err
		}

		failures = errors.Join(failures, renameInFolder(path, to))
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return errors.Join(err, failures)
}

// renameInFolder gives a path another name in its folder, which the task may have made read-only or
// may have put that name in.
func renameInFolder(path, name string) error {
	folder := filepath.Dir(path)
	if err := os.Chmod(folder, 0o755); err != nil {
		return err
	}

	target := filepath.Join(folder, name)
	for {
		if _, err := os.Lstat(target); err != nil {
			return os.Rename(path, target)
		}
		target += "~"
	}
}
