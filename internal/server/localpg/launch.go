package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sethvargo/go-retry"
)

// launcher becomes Postgres, after leaving behind a shell that asks it for a fast shutdown once
// standard input ends. That shell is no child of Postgres, which would take its exit for a crash,
// and it stays in the process group, so the id that it signals cannot pass to another process.
const launcher = `exec 4<&0 </dev/null
( (trap '' TERM HUP; read -r _ <&4; kill -INT $$) 3<&- >/dev/null 2>&1 & )
exec "$@" 4<&-`

// ownSocketDir is the data directory, named so that its length does not matter.
const ownSocketDir = "."

// ensureRunning returns when Postgres takes connections. It must be called under home.alone.
func (s *Server) ensureRunning(ctx context.Context) error {
	if err := s.createIfMissing(ctx); err != nil {
		return err
	}

	launched := false
	return retry.Constant(ctx, pollPeriod, func(ctx context.Context) error {
		if s.ready() {
			return nil
		}

		data, err := tryLock(s.home.data())
		if isHeld(err) {
			return retry.RetryableError(err) // A server is starting or stopping.
		}
		if err != nil {
			return err
		}

		if launched {
			unlock(data)
			return fmt.Errorf("it stopped with this in %s:\n%s", s.home.log(), s.home.logTail())
		}
		launched = true

		// Postgres inherits the lock, so our copy of the file is closed and not unlocked.
		defer data.Close()
		if err := s.launch(ctx, data); err != nil {
			return err
		}
		return retry.RetryableError(errors.New("it is starting"))
	})
}

func (s *Server) ready() bool {
	if !s.home.postmaster().ready {
		return false
	}

	conn, err := net.Dial("unix", s.socket())
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// launch starts Postgres on the locked data directory, and does not wait for it.
func (s *Server) launch(ctx context.Context, data *os.File) error {
	cmd, err := s.launchCommand(ctx, data)
	if err != nil {
		return err
	}

	if err := data.Chmod(0o700); err != nil {
		return err
	}
	if err := s.clearStaleLocks(); err != nil {
		return err
	}

	pipe, err := s.home.open(s.home.pipe(), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer pipe.Close()

	log, err := s.home.openLog()
	if err != nil {
		return err
	}
	defer log.Close()

	cmd.Stdin = pipe
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}

	go func() { _ = cmd.Wait() }() // only reaps: Postgres may outlive this Server
	return nil
}

func (s *Server) launchCommand(ctx context.Context, data *os.File) (*exec.Cmd, error) {
	major, err := s.home.major()
	if err != nil {
		return nil, err
	}

	postgres, err := systemFinder().find(ctx, "postgres", exactly(major))
	if err != nil {
		return nil, err
	}

	args := []string{"-c", launcher, "sh", postgres}
	for _, setting := range s.settings() {
		args = append(args, "-c", setting)
	}
	return commandIn(data, "/bin/sh", args...)
}

// settings are those that postgresql.conf cannot override.
func (s *Server) settings() []string {
	settings := []string{
		"unix_socket_directories=" + ownSocketDir,
		"listen_addresses=",
		"port=" + s.port(),
		"fsync=on",
	}
	if s.config.Port != 0 {
		settings = append(settings, "listen_addresses=127.0.0.1")
	}
	if s.config.Throwaway {
		settings = append(settings, "fsync=off", "full_page_writes=off")
	}
	return append(settings, s.config.Settings...)
}

// clearStaleLocks removes the lock files of a killed server. Postgres would believe them whenever
// the process id is in use again, as it often is in a restarted container. We hold the lock that
// every server of ours holds, so none is alive; the files of one started by hand are left alone.
func (s *Server) clearStaleLocks() error {
	if s.home.postmaster().socketDir != ownSocketDir {
		return nil
	}

	socketLock := filepath.Join(s.home.data(), filepath.Base(s.socket())+".lock")
	return errors.Join(os.RemoveAll(socketLock), os.Remove(s.home.pidFile()))
}
