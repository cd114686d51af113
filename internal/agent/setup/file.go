package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"agentgram/internal/agent/sandbox"
)

// replaceAll gives each file its text, deletes those whose text is nil, and returns the files that it changed.
func replaceAll(texts map[string][]byte) (changed []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if isCurrent(path, texts[path]) {
			continue
		}
		if err := replace(path, texts[path]); err != nil {
			return changed, err
		}
		changed = append(changed, path)
	}
	return changed, nil
}

func isCurrent(path string, text []byte) bool {
	old, err := os.ReadFile(path)
	if text == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(old, text)
}

// replace writes to the file that path leads to, and keeps its mode.
func replace(path string, text []byte) error {
	if text == nil {
		return os.Remove(path)
	}

	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	path, err = sandbox.RealPath(path)
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// foldersMade adds to earlier the folders that writing the texts will make.
func foldersMade(earlier []string, texts map[string][]byte) []string {
	folders := slices.Clone(earlier)
	for path, text := range texts {
		for dir := filepath.Dir(path); text != nil && isMissing(dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
