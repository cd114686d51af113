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
	"slices"
	"strings"

	"agentgram/internal/agent/guard"
)

// document is a settings file that is edited in place, so that its order, spacing and comments stay.
type document interface {
	// add puts an entry in unless it is there, and returns the parents that it had to make. A different value under
	// the same name is an error, unless the entry is ours and its owner has edited it.
	add(entry Entry, ours bool) (added bool, parents []Entry, err error)
	remove(Entry) error
	// finish drops those of our parents that are empty, and returns the text, or nil if the file was one of them.
	finish(parents []Entry) []byte
}

// editSettings returns the new text of each settings file, or nil for one to delete, and fills in after. An entry
// that stays is not moved: Codex ties its trust in a hook to the hook's place.
func (s Setup) editSettings(before record, after *record, wanted []Entry) (map[string][]byte, error) {
	documents := map[string]document{}
	for _, entry := range slices.Concat(before.Entries, wanted) {
		if documents[entry.File] != nil {
			continue
		}
		doc, err := s.open(entry.File)
		if err != nil {
			return nil, err
		}
		documents[entry.File] = doc
		if _, err := os.Lstat(entry.File); err != nil {
			after.Parents = append(after.Parents, Entry{File: entry.File})
		}
	}

	for _, entry := range before.Entries {
		if slices.ContainsFunc(wanted, entry.same) {
			continue
		}
		if err := documents[entry.File].remove(entry); err != nil {
			return nil, errUnchanged(entry.File, err)
		}
	}

	for _, entry := range wanted {
		ours := slices.ContainsFunc(before.Entries, entry.same)
		added, parents, err := documents[entry.File].add(entry, ours)
		if err != nil {
			return nil, errUnchanged(entry.File, err)
		}

		after.Parents = append(after.Parents, parents...)
		if added || ours || bytes.Contains(entry.Value, []byte(s.Program)) {
			after.Entries = append(after.Entries, entry)
		}
	}

	texts := map[string][]byte{}
	for path, doc := range documents {
		texts[path] = doc.finish(deepestFirst(after.Parents, path))
	}
	return texts, nil
}

// deepestFirst returns the parents that are in one file, in the order in which they can become empty.
func deepestFirst(parents []Entry, file string) []Entry {
	parents = slices.DeleteFunc(slices.Clone(parents), func(parent Entry) bool { return parent.File != file })
	slices.SortStableFunc(parents, func(a, b Entry) int { return len(b.Path) - len(a.Path) })
	return parents
}

func (s Setup) open(path string) (document, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	var doc document
	if filepath.Ext(path) == ".toml" {
		doc, err = parseTOML(text)
	} else {
		doc, err = parseJSON(text, s.Client == guard.Gemini)
	}
	if err != nil {
		return nil, errUnchanged(path, err)
	}
	return doc, nil
}

func errUnchanged(path string, cause error) error {
	return fmt.Errorf("%s: %w. No file was changed", path, cause)
}

func errTaken(entry Entry) error {
	return fmt.Errorf("it has a %s of its own, so remove or rename that first", strings.Join(entry.Path, "."))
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
