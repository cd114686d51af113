package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// home is the folder, closed to other users, that holds the database and the files around it.
type home string

const homeName = "postgres"

// Exists tells whether Start would find a database under dataDir, or something that it has to explain.
func Exists(dataDir string) bool {
	_, err := os.Stat(home(filepath.Join(dataDir, homeName)).data())
	return !errors.Is(err, fs.ErrNotExist)
}

func makeHome(dataDir string) (home, error) {
	if dataDir == "" {
		return "", errors.New("no data directory was given")
	}

	dir, err := filepath.Abs(filepath.Join(dataDir, homeName))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return home(dir), os.Chmod(dir, 0o700)
}

func (h home) path(name string) string { return filepath.Join(string(h), name) }

// data is Postgres's own directory. Its processes hold a lock on it for as long as one of them lives.
func (h home) data() string { return h.path("data") }

func (h home) log() string { return h.path("postgres.log") }

// alone runs f while no other process starts, joins or leaves this server.
func (h home) alone(ctx context.Context, f func() error) error {
	held, err := waitForLock(ctx, string(h))
	if err != nil {
		return err
	}
	defer unlock(held)

	return f()
}

// open opens a file of ours and gives it to the folder's owner, so that a command run with sudo
// leaves nothing that the owner cannot open.
func (h home) open(path string, flag int) (*os.File, error) {
	owner, err := ownerOf(string(h))
	if err != nil {
		return nil, err
	}

	file, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW, 0o600)
	if err != nil || os.Geteuid() != 0 {
		return file, err
	}

	if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// major is the version of Postgres that wrote the data.
func (h home) major() (int, error) {
	text, err := os.ReadFile(filepath.Join(h.data(), "PG_VERSION"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}

	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole database (its PG_VERSION is missing or damaged) "+
			"and was left as it is; put a good copy there, or move it away to start with an empty one", h.data())
	}
	return major, nil
}

// openLog keeps what earlier runs wrote, which may explain a crash, until there is too much of it.
func (h home) openLog() (*os.File, error) {
	const maxSize = 1 << 20

	flag := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	info, err := os.Stat(h.log())
	if err == nil && info.Size() > maxSize {
		flag |= os.O_TRUNC
	}
	return h.open(h.log(), flag)
}

func (h home) logTail() string {
	const maxLines = 10

	text, _ := os.ReadFile(h.log())
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}
