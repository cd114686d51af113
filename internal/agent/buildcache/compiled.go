package buildcache

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/packages"
)

// Go's build cache has 256 folders. In them a small file ID-a names the output of an action, which is the file HASH-d.
const (
	folders      = 256
	actionSuffix = "-a"
	outputSuffix = "-d"
)

// linkCompiled copies the files of actions, which Go may write again. An output never changes, so it becomes a link to
// a file that commands can only read.
func (c Cache) linkCompiled(privateHome *os.Root) error {
	own, err := makeRoot(privateHome, packages.GoBuildCache)
	if err != nil {
		return err
	}
	defer own.Close()

	var missing []string
	for i := range folders {
		actions, err := c.compare(own, fmt.Sprintf("%02x", i))
		if err != nil {
			return err
		}
		missing = append(missing, actions...)
	}

	for _, action := range missing {
		if err := c.shareAction(own, action); err != nil {
			return err
		}
	}
	return nil
}

// compare returns the actions that a folder lacks. It removes the links to what the cache has dropped, since Go could
// not write through them.
func (c Cache) compare(own *os.Root, folder string) (missing []string, err error) {
	if err := own.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(own.FS(), folder)
	if err != nil {
		return nil, err
	}

	has := map[string]bool{}
	for _, entry := range entries {
		has[entry.Name()] = true
		name := filepath.Join(folder, entry.Name())
		if entry.Type() == fs.ModeSymlink && !exists(filepath.Join(c.Compiled(), name)) {
			err = errors.Join(err, own.Remove(name))
		}
	}

	shared, _ := os.ReadDir(filepath.Join(c.Compiled(), folder)) // It need not exist.
	for _, entry := range shared {
		if strings.HasSuffix(entry.Name(), actionSuffix) && !has[entry.Name()] {
			missing = append(missing, filepath.Join(folder, entry.Name()))
		}
	}
	return missing, err
}

// shareAction links only an output that an action names, since Go writes the action once that output is whole.
func (c Cache) shareAction(own *os.Root, action string) error {
	text, _ := os.ReadFile(filepath.Join(c.Compiled(), action)) // Go may have dropped it just now.
	fields := strings.Fields(string(text))                      // v1 ID HASH SIZE TIME
	if len(fields) != 5 || len(fields[2]) != 64 {
		return nil
	}

	output := filepath.Join(fields[2][:2], fields[2]+outputSuffix)
	if err := own.Symlink(filepath.Join(c.Compiled(), output), output); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return create(own, action, bytes.NewReader(text))
}
