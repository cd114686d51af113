package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40
)

// RealPath is where an absolute path leads. Unlike filepath.EvalSymlinks it also resolves files that
// do not exist yet and symlinks that dangle, since writing creates those.
func RealPath(path string) (string, error) {
	if len(path) > maxPathBytes {
		return "", fmt.Errorf("the path is over %d bytes long", maxPathBytes)
	}

	resolved := "/"
	links := 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		info, err := os.Lstat(next)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}

		// What /proc/self and /dev/fd lead to depends on who asks, and the client is another process.
		links++
		if links > maxLinks || strings.HasPrefix(next, "/proc/") {
			return "", fmt.Errorf("cannot tell where %s leads", path)
		}

		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}
