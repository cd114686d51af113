package check

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"agentgram/internal/agent/home"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// discard renames a folder before it removes it, so that a crash leaves no part of it under its name.
func discard(dir string) error {
	doomed := dir + ".old-" + rand.Text()
	err := os.Rename(dir, doomed)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, home.RemoveAll(doomed))
}

// replace puts a copy of the folder source at target. A crash leaves the old folder, the new one or none.
func replace(target, source string) error {
	fresh := target + ".new-" + rand.Text()
	defer home.RemoveAll(fresh) //nolint:errcheck // It is gone unless something has failed already.

	if err := home.CopyFolder(source, fresh); err != nil {
		return err
	}
	if err := discard(target); err != nil {
		return err
	}
	return os.Rename(fresh, target)
}
