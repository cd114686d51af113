package localpg

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// Program returns the path of a Postgres program, such as pg_dump, pg_restore or pgbench, of the same
// major version as the server at dsn. What a newer pg_dump writes, that server could not load.
func Program(ctx context.Context, dsn, name string) (string, error) {
	major, err := Major(ctx, dsn)
	if err != nil {
		return "", err
	}
	return systemFinder().find(ctx, name, exactly(major))
}

// Major asks the server at dsn for its major version.
func Major(ctx context.Context, dsn string) (major int, err error) {
	db, err := sql.Open("postgres", strings.TrimSpace(dsn))
	if err != nil {
		return 0, err
	}
	defer db.Close()

	row := db.QueryRowContext(ctx, `SELECT current_setting('server_version_num')::int / 10000`)
	if err := row.Scan(&major); err != nil {
		return 0, fmt.Errorf("ask Postgres for its version: %w", err)
	}
	return major, nil
}

// versions are the major versions that will do.
type versions struct{ best, least, most int }

func exactly(major int) versions { return versions{best: major, least: major, most: major} }

func anySupported() versions {
	return versions{best: newestMajor, least: oldestMajor, most: math.MaxInt}
}

func (v versions) include(major int) bool { return v.least <= major && major <= v.most }

// finder locates Postgres's programs.
type finder struct {
	dirs     []string // glob patterns
	cache    string
	provider embedded.BinaryProvider
}

func systemFinder() finder {
	// Root runs Postgres as another account, which could not reach a cache in root's home.
	cache := rootCache
	userCache, err := os.UserCacheDir()
	if err == nil && os.Geteuid() != 0 {
		cache = filepath.Join(userCache, "agentgram", "postgres")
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

// present prefers a program that is installed to one that was downloaded before. It is "" if there is neither.
func (f finder) present(ctx context.Context, name string, want versions) string {
	if path := installed(ctx, f.dirs, name, want); path != "" {
		return path
	}
	return installed(ctx, []string{filepath.Join(f.cache, "postgresql-*", "postgresql-*", "bin")}, name, want)
}

// find downloads the program if it is not present.
func (f finder) find(ctx context.Context, name string, want versions) (string, error) {
	if path := f.present(ctx, name, want); path != "" {
		return path, nil
	}

	dir, err := f.download(ctx, want.best)
	if err != nil {
		return "", missing(name, want.best, fmt.Errorf("it could not be downloaded: %w", err))
	}

	path := installed(ctx, []string{dir}, name, want)
	if path == "" {
		return "", missing(name, want.best, errors.New("its download does not run on this system"))
	}
	return path, nil
}

// missing names the version in its advice, since an older system's own package is older than any that will do.
func missing(name string, major int, cause error) error {
	return fmt.Errorf(`%[1]s of Postgres %[2]d is not installed, and %[3]w. To install it:
  Debian, Ubuntu: apt install postgresql-common && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh &&
                  apt install postgresql-%[2]d
  macOS:          brew install postgresql@%[2]d
  elsewhere:      see https://www.postgresql.org/download/, and put its bin folder on PATH`, name, major, cause)
}

// installed returns the program whose version is nearest to the best one, or "".
func installed(ctx context.Context, patterns []string, name string, want versions) string {
	found := ""
	nearest := math.MaxInt

	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) {
			continue
		}

		paths, _ := filepath.Glob(filepath.Join(pattern, name))
		for _, path := range paths {
			if name == "initdb" && !hasServer(path) {
				continue
			}

			major := majorOf(ctx, path)
			if major == want.best {
				return path
			}

			distance := max(major-want.best, want.best-major)
			if want.include(major) && distance < nearest {
				found = path
				nearest = distance
			}
		}
	}
	return found
}

// hasServer reports whether an initdb has the postgres that it runs. Homebrew's libpq comes with one that has none.
func hasServer(initdb string) bool {
	resolved, err := filepath.EvalSymlinks(initdb)
	if err != nil {
		return false
	}
	_, err = os.Stat(filepath.Join(filepath.Dir(resolved), "postgres"))
	return err == nil
}

// majorOf reads a line such as "pg_dump (PostgreSQL) 15.4". It is 0 for a program that does not run.
func majorOf(ctx context.Context, program string) (major int) {
	line, _ := exec.CommandContext(ctx, program, "--version").Output()
	_, _ = fmt.Sscanf(string(line), "%s (PostgreSQL) %d", new(string), &major)
	return major
}
