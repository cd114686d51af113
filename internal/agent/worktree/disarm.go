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
	root, err := os.OpenRoot(dir) // a command that is still ending could swap a folder for a symlink
	if err != nil {
		return err
	}
	defer root.Close()

	var failures error
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			failures = errors.Join(failures, err)
			return nil
		}

		name := strings.TrimPrefix(path, dir+"/")
		if strings.EqualFold(entry.Name(), from) && strings.Contains(name, "/") {
			failures = errors.Join(failures, root.Rename(name, freeName(root, filepath.Join(filepath.Dir(name), to))))
			return skip(entry)
		}
		if entry.IsDir() {
			failures = errors.Join(failures, openToOwner(root, name))
		}
		return nil
	})
	return errors.Join(err, failures)
}

// skip keeps a walk out of an entry that has been renamed.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// openToOwner undoes a mode that would hide a repository from the walk, or stop the rename.
func openToOwner(root *os.Root, folder string) error {
	info, err := root.Lstat(folder)
	if err != nil || info.Mode().Perm()&0o700 == 0o700 {
		return err
	}
	return root.Chmod(folder, info.Mode().Perm()|0o700)
}

// freeName lengthens a name that the task has taken.
func freeName(root *os.Root, name string) string {
	for {
		if _, err := root.Lstat(name); err != nil {
			return name
		}
		name += "~"
	}
}
