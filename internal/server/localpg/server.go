// Package localpg runs a private Postgres under a data directory, for as long as any of our
// processes uses it.
//
// No process owns the server. Each user holds a named pipe open, and a small shell beside Postgres
// stops it when the pipe has no writer left. So it outlives the process that started it while
// another one shares it, and ends with the last of them, however that one ends.
package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// Superuser is the role that Server.DSN connects as.
	Superuser = "agentgram"

	defaultPort  = 5432
	stopTimeout  = time.Minute
	watchPeriod  = time.Second
	maxSocketLen = 103 // macOS; Linux allows 107
)

// Config departs from the defaults, for tests. It applies only if this call starts the server.
type Config struct {
	Port      int      // also listen on this loopback TCP port, for roles that have a password
	Throwaway bool     // never wait for the disk: a crash of the machine loses the data
	Settings  []string // more Postgres settings, as name=value
}

// Server is one user's hold on a running Postgres.
type Server struct {
	config    Config
	home      home
	lease     *lease
	socketDir string
	linkDir   string // holds a short link to the socket's folder, if its own path will not do

	stopWatching func()
	leaveOnce    sync.Once
	leaveErr     error
}

// Start returns the Postgres under dataDir: it shares the one that is running, or starts it, and
// creates it on first use. ctx bounds only the start; the hold lasts until Close.
func Start(ctx context.Context, dataDir string) (*Server, error) {
	return Config{}.Start(ctx, dataDir)
}

// Start is the package's Start with this configuration.
func (c Config) Start(ctx context.Context, dataDir string) (*Server, error) {
	s := &Server{config: c, stopWatching: func() {}}
	if err := s.start(ctx, dataDir); err != nil {
		return nil, errors.Join(fmt.Errorf("start Postgres under %s: %w", dataDir, err), s.Close())
	}
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	s.stopWatching = func() { cancel(); watcher.Wait() }
	return s, nil
}

func (s *Server) start(ctx context.Context, dataDir string) (err error) {
	if s.home, err = makeHome(dataDir); err != nil {
		return err
	}
	if err := s.chooseSocketDir(); err != nil {
		return err
	}
	return s.home.alone(ctx, func() (err error) {
		if s.lease, err = takeLease(ctx, s.home); err != nil {
			return err
		}
		return s.ensureRunning(ctx)
	})
}

// The socket lies among the data, which keeps it private. Clients take a comma for a list of hosts.
func (s *Server) chooseSocketDir() (err error) {
	s.socketDir = s.home.data()
	if len(s.socket()) <= maxSocketLen && !strings.Contains(s.socketDir, ",") {
		return nil
	}
	if s.linkDir, err = os.MkdirTemp("/tmp", "agentgram-socket-"); err != nil {
		return err
	}
	s.socketDir = filepath.Join(s.linkDir, "data")
	return os.Symlink(s.home.data(), s.socketDir)
}

func (s *Server) port() string { return strconv.Itoa(cmp.Or(s.config.Port, defaultPort)) }

func (s *Server) socket() string { return filepath.Join(s.socketDir, ".s.PGSQL."+s.port()) }

// watch starts Postgres again if it dies while we need it.
func (s *Server) watch(ctx context.Context) {
	for pause(ctx, watchPeriod) == nil {
		if busy(s.home.data()) {
			continue
		}
		slog.Warn("Postgres has stopped; starting it again", "data", s.home.data())
		if err := s.home.alone(ctx, func() error { return s.revive(ctx) }); err != nil && ctx.Err() == nil {
			slog.Error("Postgres did not start", "error", err)
		}
	}
}

// revive never creates a database: one that has vanished under a running wire must be noticed.
func (s *Server) revive(ctx context.Context) error {
	if _, err := s.home.major(); err != nil {
		return err
	}
	return s.ensureRunning(ctx)
}

// DSN is a URL for lib/pq and for Postgres's own programs. It is good until Close.
func (s *Server) DSN() string { return s.DatabaseDSN("postgres") }

// DatabaseDSN is DSN for another database on this server.
func (s *Server) DatabaseDSN(name string) string {
	host := strings.ReplaceAll(url.QueryEscape(s.socketDir), "+", "%20") // libpq keeps a plus as it is
	return fmt.Sprintf("postgres:///%s?host=%s&port=%s&user=%s&sslmode=disable", url.PathEscape(name), host, s.port(), Superuser)
}

// Program returns the path of a Postgres program, such as pg_dump, that suits this server.
func (s *Server) Program(ctx context.Context, name string) (string, error) {
	return Program(ctx, s.DSN(), name)
}

// Close gives up the hold. If it was the last one, Close waits until Postgres has shut down.
func (s *Server) Close() error {
	s.leaveOnce.Do(func() {
		s.stopWatching()
		if s.lease != nil {
			ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
			defer cancel()
			s.leaveErr = s.lease.giveUp(ctx)
		}
		if s.linkDir != "" {
			s.leaveErr = errors.Join(s.leaveErr, os.RemoveAll(s.linkDir))
		}
	})
	return s.leaveErr
}

// Crash is Close without a shutdown: Postgres exits at once, and recovers when it next starts.
func (s *Server) Crash() error {
	s.stopWatching()
	return errors.Join(s.home.signal(syscall.SIGQUIT), s.Close())
}
