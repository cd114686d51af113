package localpg

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// download fetches a major version of Postgres into the cache, and returns its bin folder.
func (f finder) download(ctx context.Context, major int) (string, error) {
	known := map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}
	version, ok := known[major]
	if !ok {
		return "", errors.New("no download of that version is known")
	}

	slog.Info("Postgres is not installed; downloading it once", "version", major, "into", f.cache)
	request := embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := f.provider.Acquire(ctx, request)
	if err != nil {
		return "", err
	}

	err = letAllRead(f.cache)
	return filepath.Join(installation.Dir, "bin"), errors.Join(err, installation.Release())
}

// letAllRead is chmod -R a+rX, for the account that root runs Postgres as.
func letAllRead(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}

		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}
