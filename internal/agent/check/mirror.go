package check

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"agentgram/internal/agent/home"
)

// mirror is a copy of a folder that commands may change, and that can be put back at the cost of what they changed.
// No command may be running while it is.
type mirror struct {
	original string
	copy     string
	stamps   map[string]stamp // of the copy's files, when they were made
}

// stamp changes whenever a file does. A command can set a file's other times, but not this one.
type stamp struct {
	Inode   uint64
	Size    int64
	Changed unix.Timespec
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return stamp{Inode: stat.Ino, Size: stat.Size, Changed: stat.Ctim}, err
}

func newMirror(original, target string) *mirror {
	return &mirror{original: original, copy: target, stamps: map[string]stamp{}}
}

func (m *mirror) stampsPath() string { return m.copy + ".stamps" }

// leave keeps the copy for the next process, since a large one takes long to make and to remove.
func (m *mirror) leave() error {
	var encoded bytes.Buffer // JSON would damage names that are not UTF-8
	if err := gob.NewEncoder(&encoded).Encode(m.stamps); err != nil {
		return err
	}
	return os.WriteFile(m.stampsPath(), encoded.Bytes(), 0o600)
}

// takeOver goes on with a copy that was left in good order. Any other is discarded, since the git of a process
// that was killed may still be at work in it.
func (m *mirror) takeOver() error {
	encoded, _ := os.ReadFile(m.stampsPath()) // there are none after a crash
	if err := os.RemoveAll(m.stampsPath()); err != nil {
		return err
	}
	if gob.NewDecoder(bytes.NewReader(encoded)).Decode(&m.stamps) != nil {
		return discard(m.copy)
	}
	return nil
}

// reset makes the copy the same as the original.
func (m *mirror) reset() error {
	info, err := os.Lstat(m.original)
	if err != nil {
		return err
	}
	return m.resetFolder(".", info.Mode())
}

// resetFolder never follows a symlink: what has the wrong type is removed before anything is put in it.
func (m *mirror) resetFolder(name string, mode fs.FileMode) error {
	folder := filepath.Join(m.copy, name)
	if err := makeFolder(folder); err != nil {
		return err
	}
	wanted, err := os.ReadDir(filepath.Join(m.original, name))
	if err != nil {
		return err
	}
	if err := removeOthers(folder, wanted); err != nil {
		return err
	}

	for _, entry := range wanted {
		if err := m.resetEntry(filepath.Join(name, entry.Name()), entry); err != nil {
			return err
		}
	}
	return os.Chmod(folder, mode.Perm())
}

func (m *mirror) resetEntry(name string, entry fs.DirEntry) error {
	target := filepath.Join(m.copy, name)
	if !entry.IsDir() {
		current, err := stampOf(target)
		if err == nil && current == m.stamps[name] {
			return nil
		}
	}

	info, err := entry.Info()
	if err != nil {
		return err
	}
	if entry.IsDir() {
		return m.resetFolder(name, info.Mode())
	}

	if err := home.RemoveAll(target); err != nil {
		return err
	}
	if err := home.CopyFile(filepath.Join(m.original, name), target, info); err != nil {
		return err
	}
	m.stamps[name], _ = stampOf(target) // a socket or a pipe has no copy
	return nil
}

// makeFolder leaves a folder at path that can be read and written.
func makeFolder(path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() {
		return os.Chmod(path, 0o700)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Mkdir(path, 0o700)
}

func removeOthers(folder string, wanted []fs.DirEntry) error {
	isWanted := make(map[string]bool, len(wanted))
	for _, entry := range wanted {
		isWanted[entry.Name()] = true
	}

	present, err := os.ReadDir(folder)
	for _, entry := range present {
		if !isWanted[entry.Name()] {
			err = errors.Join(err, home.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}
