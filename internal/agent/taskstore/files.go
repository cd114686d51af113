package taskstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// move works across file systems, which a rename does not.
func move(from, to string) error {
	output, err := exec.Command("mv", from, to).CombinedOutput()
	if err != nil {
		return fmt.Errorf("move %s: %w: %s", from, err, strings.TrimSpace(string(output)))
	}
	return nil
}

// sizeOf adds up the files under dir that can be read.
func sizeOf(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
