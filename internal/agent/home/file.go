package home

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const formatVersion = 1

// Format is embedded in every stored value.
type Format struct {
	Version int `json:"version"`
}

func (f *Format) format() *Format { return f }

// Stored is a pointer to a struct that embeds Format.
type Stored interface{ format() *Format }

// TrimBOM drops the byte order mark that some editors put first.
func TrimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// Read fills value from the file at path, and tells whether it did. A missing file is no error.
func Read(path string, value Stored) (found bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}

	// A newer format is the likely cause of any other error, so it is reported first.
	err = json.Unmarshal(TrimBOM(text), value)
	version := value.format().Version
	if version > formatVersion {
		return false, fmt.Errorf("%s has format %d, and this agentgram reads only %d: upgrade it",
			path, version, formatVersion)
	}
	if err != nil {
		return false, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return true, nil
}

// ReadFrom returns what a growing file holds after offset.
func ReadFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

// Write replaces the file at path with value, making its folder if need be.
func Write(path string, value Stored) error {
	value.format().Version = formatVersion
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(text, '\n'), 0o600,
		renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
}

// Lock keeps other processes from changing the file at path until unlock is called.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// Key turns any text into a short file name.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
