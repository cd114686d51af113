// Package setup installs the plugin's server, hooks and skills into an agent client's own settings, and takes them
// out again, changing nothing else there.
package setup

import (
	"maps"
	"os"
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
	Unattended bool   // a tick runs without asking

	More   []Entry // beyond the plugin's own; see Server and Hook
	NoWire bool    // install only More
}

// record lists what setup added, which is all that it may take away.
type record struct {
	home.Format
	Entries []Entry  `json:"entries"`
	Parents []Entry  `json:"parents"` // objects and lists made to hold them; an empty Path is the file itself
	Files   []string `json:"files"`   // whole files of ours
	Folders []string `json:"folders"`
}

func (s Setup) recordPath() string { return s.Dirs.SetupRecord(string(s.Client)) }

// Install brings the client to the wanted state and returns the files that it changed. If any file cannot be
// understood, none is changed.
func (s Setup) Install() (changed []string, err error) {
	if s.NoWire {
		return s.apply(s.More, nil)
	}
	entries, files, err := s.wanted()
	if err != nil {
		return nil, err
	}
	return s.apply(entries, files)
}

// Remove undoes Install, and returns the files that it changed.
func (s Setup) Remove() (changed []string, err error) {
	found, err := home.Read(s.recordPath(), &record{})
	if !found {
		return nil, err
	}

	changed, err = s.apply(nil, nil)
	if err != nil {
		return changed, err
	}
	return changed, os.Remove(s.recordPath())
}

// apply replaces what setup added before with these entries and files.
func (s Setup) apply(entries []Entry, files map[string][]byte) (changed []string, err error) {
	var before record
	if _, err := home.Read(s.recordPath(), &before); err != nil {
		return nil, err
	}
	after := record{Parents: before.Parents, Files: slices.Sorted(maps.Keys(files))}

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
	after.Folders = foldersMade(before.Folders, texts)

	// Until every file is written, the record covers what was there and what will be.
	both := after
	both.Entries = slices.Concat(before.Entries, after.Entries)
	both.Files = slices.Concat(before.Files, after.Files)
	if err := home.Write(s.recordPath(), &both); err != nil {
		return nil, err
	}

	changed, err = replaceAll(texts)
	if err != nil {
		return changed, err
	}
	for _, folder := range slices.Backward(after.Folders) {
		_ = os.Remove(folder) // Only an empty one goes.
	}
	return changed, home.Write(s.recordPath(), &after)
}

// usedByAnother is for the skills, which Codex and Gemini CLI read from one folder.
func (s Setup) usedByAnother(path string) bool {
	return slices.ContainsFunc([]guard.Client{guard.Codex, guard.Gemini}, func(client guard.Client) bool {
		var other record
		_, _ = home.Read(s.Dirs.SetupRecord(string(client)), &other) // One that cannot be read lists nothing.
		return client != s.Client && slices.Contains(other.Files, path)
	})
}
