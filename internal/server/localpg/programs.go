package localpg

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
	_ "github.com/lib/pq" // the "postgres" driver
)

const (
	oldestMajor     = 15
	newestMajor     = 18
	downloadTimeout = 15 * time.Minute
	rootCache       = "/var/cache/agentgram-postgres"
)

// Program returns the path of a Postgres program, such as pg_dump, pg_restore or pgbench, that
// suits the server at dsn.
func Program(ctx context.Context, dsn, name string) (string, error) {
	db, err := sql.Open("postgres", dsn)
	if err != nil {
		return "", err
	}
	defer db.Close()
	var major int
	if err := db.QueryRowContext(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&major); err != nil {
		return "", fmt.Errorf("ask Postgres for its version: %w", err)
	}
	return systemFinder().find(ctx, name, versions{best: major, least: major, most: math.MaxInt})
}

// versions are the major versions that will do.
type versions struct{ best, least, most int }

func exactly(major int) versions { return versions{major, major, major} }

func anySupported() versions { return versions{newestMajor, oldestMajor, math.MaxInt} }

// finder locates Postgres's programs.
type finder struct {
	dirs     []string // glob patterns
	cache    string
	provider embedded.BinaryProvider
}

func systemFinder() finder {
	// Root runs Postgres as another account, which could not reach a cache in root's home.
	cache := rootCache
	if dir, err := os.UserCacheDir(); err == nil && os.Geteuid() != 0 {
		cache = filepath.Join(dir, "agentgram", "postgres")
	}
	return finder{
		dirs: append([]string{
			"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
			"/usr/pgsql-*/bin",          // Fedora, Red Hat
			"/usr/libexec/postgresql*",  // Alpine
			"/opt/homebrew/opt/postgresql*/bin",
			"/usr/local/opt/postgresql*/bin",
			"/Applications/Postgres.app/Contents/Versions/*/bin",
		}, filepath.SplitList(os.Getenv("PATH"))...),
		cache:    cache,
		provider: embedded.DownloadProvider{CacheDir: cache, Client: &http.Client{Timeout: downloadTimeout}},
	}
}

func (f finder) find(ctx context.Context, name string, want versions) (string, error) {
	if path := installed(ctx, f.dirs, name, want); path != "" {
		return path, nil
	}
	downloaded := []string{filepath.Join(f.cache, "postgresql-*", "postgresql-*", "bin")}
	if path := installed(ctx, downloaded, name, want); path != "" {
		return path, nil
	}
	dir, err := f.download(ctx, want.best)
	if err == nil {
		if path := installed(ctx, []string{filepath.Join(dir, "bin")}, name, want); path != "" {
			return path, nil
		}
		err = errors.New("the download does not run on this system")
	}
	return "", fmt.Errorf("%[1]s of Postgres %[2]d is not installed and could not be downloaded (%[3]w); install it "+
		"(apt install postgresql, or postgresql-%[2]d; brew install postgresql@%[2]d), or put its bin folder on PATH",
		name, want.best, err)
}

// installed returns the program whose version is nearest to the best one, or "".
func installed(ctx context.Context, patterns []string, name string, want versions) string {
	found, nearest := "", math.MaxInt
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) {
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(pattern, name))
		for _, path := range paths {
			major := majorOf(ctx, path)
			distance := max(major-want.best, want.best-major)
			if major >= want.least && major <= want.most && distance < nearest {
				found, nearest = path, distance
			}
			if nearest == 0 {
				return found
			}
		}
	}
	return found
}

// majorOf reads a line such as "pg_dump (PostgreSQL) 15.4". It is 0 for a program that does not run.
func majorOf(ctx context.Context, program string) (major int) {
	line, _ := exec.CommandContext(ctx, program, "--version").Output()
	_, _ = fmt.Sscanf(string(line), "%s (PostgreSQL) %d", new(string), &major)
	return major
}

func (f finder) download(ctx context.Context, major int) (dir string, err error) {
	version, ok := map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}[major]
	if !ok {
		return "", errors.New("no download of that version is known")
	}
	slog.Info("Postgres is not installed; downloading it once", "version", major, "into", f.cache)
	got, err := f.provider.Acquire(ctx, embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	return got.Dir, errors.Join(letAllRead(f.cache), got.Release())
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
