// Package setup installs the plugin's server, hooks and skills into an agent client's own settings,
// and takes them out again, changing nothing else there.
package setup

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
)

// Setup is what to install for one client.
type Setup struct {
	Client     guard.Client
	Dirs       home.Dirs
	Program    string // how the client starts agentgram
	Self       string // its real path, with which confined commands start
	Unattended bool   // the wire's tools and confined commands run without asking

	More   []Entry // beyond the plugin's own; see Server and Hook
	NoWire bool    // install only More
}

// Entry is one value in one of a client's settings files.
type Entry struct {
	File   string          `json:"file"`
	Path   []string        `json:"path"`
	InList bool            `json:"in_list,omitempty"` // it is an element of the list at Path
	Value  json.RawMessage `json:"value"`
}

func (e Entry) same(other Entry) bool {
	return e.File == other.File && slices.Equal(e.Path, other.Path) && equalJSON(e.Value, other.Value)
}

// receipt records what setup added, which is all that it may take away.
type receipt struct {
	home.Format
	Entries []Entry  `json:"entries"`
	Parents []Entry  `json:"parents"` // objects and lists made to hold them; an empty Path is the file itself
	Files   []string `json:"files"`   // whole files of ours
	Folders []string `json:"folders"`
}

func (s Setup) receiptPath(client guard.Client) string {
	return filepath.Join(s.Dirs.Config, "setup", string(client)+".json")
}

func (s Setup) receipt(client guard.Client) (r receipt, found bool, err error) {
	found, err = home.Read(s.receiptPath(client), &r)
	return r, found, err
}

// Install brings the client to the wanted state and returns the files that it changed. If any
// file cannot be understood, none is changed.
func (s Setup) Install() (changed []string, err error) {
	if s.NoWire {
		return s.converge(s.More, nil)
	}
	entries, files, err := s.wanted()
	if err != nil {
		return nil, err
	}
	return s.converge(entries, files)
}

// Remove undoes Install, and returns the files that it changed.
func (s Setup) Remove() (changed []string, err error) {
	if _, found, err := s.receipt(s.Client); !found {
		return nil, err
	}
	if changed, err = s.converge(nil, nil); err != nil {
		return changed, err
	}
	return changed, os.Remove(s.receiptPath(s.Client))
}

func (s Setup) converge(entries []Entry, files map[string][]byte) (changed []string, err error) {
	before, _, err := s.receipt(s.Client)
	if err != nil {
		return nil, err
	}
	after := receipt{Parents: before.Parents, Files: slices.Sorted(maps.Keys(files)), Folders: before.Folders}
	texts, err := s.editSettings(before, &after, entries)
	if err != nil {
		return nil, err
	}
	for _, path := range before.Files {
		if !s.usedByAnother(path) {
			texts[path] = nil
		}
	}
	maps.Copy(texts, files)
	for path, text := range texts {
		if text != nil {
			after.Folders = append(after.Folders, missingFolders(path)...)
		}
	}
	slices.Sort(after.Folders)
	after.Folders = slices.Compact(after.Folders)

	// Until every file is written, the receipt covers what was there and what will be.
	both := after
	both.Entries, both.Files = slices.Concat(before.Entries, after.Entries), slices.Concat(before.Files, after.Files)
	if err := home.Write(s.receiptPath(s.Client), &both); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		differs, err := replace(path, texts[path])
		if err != nil {
			return changed, err
		}
		if differs {
			changed = append(changed, path)
		}
	}
	for _, folder := range slices.Backward(after.Folders) {
		_ = os.Remove(folder) // only an empty one goes
	}
	return changed, home.Write(s.receiptPath(s.Client), &after)
}

// editSettings returns the new text of each settings file, or nil for one to delete. An entry that
// stays is not moved: Codex ties its trust in a hook to the hook's place.
func (s Setup) editSettings(before receipt, after *receipt, wanted []Entry) (map[string][]byte, error) {
	documents := map[string]document{}
	for _, entry := range slices.Concat(before.Entries, wanted) {
		if documents[entry.File] == nil {
			doc, err := s.open(entry.File)
			if err != nil {
				return nil, err
			}
			documents[entry.File] = doc
			if _, err := os.Lstat(entry.File); err != nil {
				after.Parents = append(after.Parents, Entry{File: entry.File})
			}
		}
	}
	for _, entry := range before.Entries {
		if !slices.ContainsFunc(wanted, entry.same) {
			if err := documents[entry.File].remove(entry); err != nil {
				return nil, untouched(entry.File, err)
			}
		}
	}
	for _, entry := range wanted {
		ours := slices.ContainsFunc(before.Entries, entry.same)
		added, parents, err := documents[entry.File].add(entry, ours)
		if err != nil {
			return nil, untouched(entry.File, err)
		}
		if after.Parents = append(after.Parents, parents...); added || ours || bytes.Contains(entry.Value, []byte(s.Program)) {
			after.Entries = append(after.Entries, entry)
		}
	}

	texts := map[string][]byte{}
	for path, doc := range documents {
		made := slices.DeleteFunc(slices.Clone(after.Parents), func(parent Entry) bool { return parent.File != path })
		slices.SortStableFunc(made, func(a, b Entry) int { return len(b.Path) - len(a.Path) })
		texts[path] = doc.finish(made)
	}
	return texts, nil
}

// usedByAnother is for the skills, which Codex and Gemini CLI read from one folder.
func (s Setup) usedByAnother(path string) bool {
	return slices.ContainsFunc([]guard.Client{guard.Codex, guard.Gemini}, func(client guard.Client) bool {
		other, _, _ := s.receipt(client) // one that cannot be read lists nothing
		return client != s.Client && slices.Contains(other.Files, path)
	})
}
