package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// tuning goes into postgresql.conf, where an operator can change it.
const tuning = `
# Agentgram's settings.
max_connections = 200
shared_buffers = 512MB
effective_cache_size = 2GB
work_mem = 16MB
maintenance_work_mem = 128MB
max_wal_size = 2GB
checkpoint_timeout = 10min
random_page_cost = 1.1
jit = off

# Statements and error details can hold text that is later purged, so the log gets neither.
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
`

// createIfMissing makes the database under another name and then renames it, so that the data
// directory is either absent or whole, and one that exists is never touched.
func (s *Server) createIfMissing(ctx context.Context) error {
	_, err := os.Lstat(s.home.data())
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	initdb, err := systemFinder().find(ctx, "initdb", anySupported())
	if err != nil {
		return err
	}

	draft := s.home.path("unfinished")
	if err := makeEmpty(ctx, draft); err != nil {
		return err
	}
	if err := s.runInitdb(ctx, initdb, draft); err != nil {
		return err
	}
	if err := appendTo(filepath.Join(draft, "postgresql.conf"), tuning); err != nil {
		return err
	}

	if err := os.Rename(draft, s.home.data()); err != nil {
		return err
	}
	return syncDir(string(s.home))
}

// makeEmpty first waits for an initdb that a killed process may have left running in dir.
func makeEmpty(ctx context.Context, dir string) error {
	if err := waitUntilFree(ctx, dir); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()

	return dir.Sync()
}

func (s *Server) runInitdb(ctx context.Context, initdb, dir string) error {
	locked, err := waitForLock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock(locked)

	// Letters have their case in every script, while the order of indexes is that of the bytes,
	// which no upgrade of the C library can change.
	ctype := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		ctype = "en_US.UTF-8"
	}

	args := []string{
		"--username=" + Superuser,
		"--encoding=UTF8",
		"--locale=C",
		"--lc-ctype=" + ctype,
		"--auth-local=trust",
		"--auth-host=scram-sha-256",
	}
	if s.config.Throwaway {
		args = append(args, "--no-sync")
	}

	cmd, err := commandIn(locked, initdb, args...)
	if err != nil {
		return err
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", initdb, err, output)
	}
	return nil
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}

	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}
