package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// ErrNotDownloaded means that no fitting Postgres is on this machine yet. Start would try to download one.
var ErrNotDownloaded = errors.New("it will be downloaded when it is first needed")

// Check finds the programs that Start and a backup would run for dataDir, and returns their major version.
// It downloads and starts nothing.
func Check(ctx context.Context, dataDir string) (version string, err error) {
	if err := CheckAccess(dataDir); err != nil {
		return "", err
	}

	f := systemFinder()
	major, err := f.majorFor(ctx, dataDir)
	if err != nil {
		return "", err
	}
	return f.checkPresent(ctx, major, "postgres", "pg_dump", "pg_restore")
}

// CheckAccess fails unless this user may write the database's folder, or make it.
func CheckAccess(dataDir string) error {
	dir := filepath.Join(dataDir, homeName)
	for {
		err := unix.Access(dir, unix.W_OK|unix.X_OK)
		if err == nil {
			return nil
		}

		parent := filepath.Dir(dir)
		if !errors.Is(err, fs.ErrNotExist) || parent == dir {
			return fmt.Errorf("%s: %w: run as the user that owns it, or give another --data-dir", dir, err)
		}
		dir = parent
	}
}

// CheckTools is Check for a server that somebody else runs, of which only backups need programs.
func CheckTools(ctx context.Context, dsn string) (version string, err error) {
	major, err := Major(ctx, dsn)
	if err != nil {
		return "", err
	}
	return systemFinder().checkPresent(ctx, major, "pg_dump", "pg_restore")
}

// checkPresent returns the major version as text, if each of the programs is here in that version.
func (f finder) checkPresent(ctx context.Context, major int, names ...string) (version string, err error) {
	for _, name := range names {
		if f.present(ctx, name, exactly(major)) == "" {
			return "", missing(name, major, ErrNotDownloaded)
		}
	}
	return strconv.Itoa(major), nil
}

// majorFor is the version that wrote the data under dataDir, or else the one that would.
func (f finder) majorFor(ctx context.Context, dataDir string) (int, error) {
	if Exists(dataDir) {
		return home(filepath.Join(dataDir, homeName)).major()
	}

	initdb := f.present(ctx, "initdb", anySupported())
	if initdb == "" {
		return 0, missing("initdb", newestMajor, ErrNotDownloaded)
	}
	return majorOf(ctx, initdb), nil
}
