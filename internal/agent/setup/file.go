package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/google/renameio/v2"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/sandbox"
)

// document is a settings file that is edited in place, so that its order, spacing and comments stay.
type document interface {
	// add puts an entry in unless it is there, and returns the parents that it had to make. A
	// different value under the same name is an error, unless the entry is ours and its owner has edited it.
	add(entry Entry, ours bool) (added bool, parents []Entry, err error)
	remove(Entry) error
	// finish drops those of our parents that are empty, and returns the text, or nil if the file was one of them.
	finish(parents []Entry) []byte
}

func (s Setup) open(path string) (doc document, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if filepath.Ext(path) == ".toml" {
		doc, err = parseTOML(text)
	} else {
		doc, err = parseJSON(text, s.Client == guard.Gemini)
	}
	if err != nil {
		return nil, untouched(path, err)
	}
	return doc, nil
}

func untouched(path string, cause error) error {
	return fmt.Errorf("%s: %w. No file was changed", path, cause)
}

func errTaken(entry Entry) error {
	return fmt.Errorf("it has a %s of its own, so remove or rename that first", strings.Join(entry.Path, "."))
}

// replace writes text to the file that path leads to, keeping its mode, or deletes path for nil.
func replace(path string, text []byte) (changed bool, err error) {
	old, err := os.ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case text == nil && missing, text != nil && err == nil && bytes.Equal(old, text):
		return false, nil
	case text == nil:
		return true, os.Remove(path)
	}
	if path, err = filepath.Abs(path); err == nil {
		path, err = sandbox.RealPath(path)
	}
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func missingFolders(path string) (missing []string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			return missing
		}
		missing = append(missing, dir)
	}
}

func lineEnding(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func equalJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
