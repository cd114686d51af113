package home

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll also removes read-only folders, such as those of Go's module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}

	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}
