// Package localpg runs a private Postgres under a data directory, for as long as any of our
// processes uses it.
//
// No process owns the server. Each user holds a named pipe open, and a small shell
// stops Postgres when the pipe has no writer left. So it outlives the process that started it while
// another one shares it, and ends with the last of them, however that one ends.
package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Server is one user's lease on a running Postgres.
type Server struct {
	config    Config
	home      home
	lease     *lease
	socketDir string
	linkDir   string // holds a short link to the socket's folder, if its own path will not do

	stopWatching func()
	releaseOnce  func() error
}

// Start returns the Postgres under dataDir: it shares the one that is running, or starts it, and
// creates it on first use. ctx bounds only the start; the lease lasts until Close.
func Start(ctx context.Context, dataDir string) (*Server, error) {
	return Config{}.Start(ctx, dataDir)
}

// Start is the package's Start with this configuration.
func (c Config) Start(ctx context.Context, dataDir string) (*Server, error) {
	s := &Server{config: c}
	if err := s.start(ctx, dataDir); err != nil {
		return nil, errors.Join(fmt.Errorf("start Postgres under %s: %w", dataDir, err), s.release())
	}

	watchCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watchCtx) })

	s.stopWatching = func() {
		cancel()
		watcher.Wait()
	}
	s.releaseOnce = sync.OnceValue(s.release)
	return s, nil
}

func (s *Server) start(ctx context.Context, dataDir string) error {
	home, err := makeHome(dataDir)
	if err != nil {
		return err
	}
	s.home = home

	if err := s.chooseSocketDir(); err != nil {
		return err
	}

	return home.alone(ctx, func() error {
		lease, err := takeLease(ctx, home)
		if err != nil {
			return err
		}
		s.lease = lease

		return s.ensureRunning(ctx)
	})
}

// chooseSocketDir picks the path by which clients reach the socket. The socket lies among the data,
// which keeps it private. A link stands in for a path that is too long, or that has a comma, which
// clients take for a list of hosts.
func (s *Server) chooseSocketDir() error {
	s.socketDir = s.home.data()
	if len(s.socket()) <= maxSocketLen && !strings.Contains(s.socketDir, ",") {
		return nil
	}

	linkDir, err := os.MkdirTemp("/tmp", "agentgram-socket-")
	if err != nil {
		return err
	}

	s.linkDir = linkDir
	s.socketDir = filepath.Join(linkDir, "data")
	return os.Symlink(s.home.data(), s.socketDir)
}

func (s *Server) port() string { return strconv.Itoa(cmp.Or(s.config.Port, defaultPort)) }

func (s *Server) socket() string { return filepath.Join(s.socketDir, ".s.PGSQL."+s.port()) }

// DSN is a URL for lib/pq and for Postgres's own programs. It is good until Close.
func (s *Server) DSN() string { return s.DatabaseDSN("postgres") }

// DatabaseDSN is DSN for another database on this server.
func (s *Server) DatabaseDSN(name string) string {
	host := strings.ReplaceAll(url.QueryEscape(s.socketDir), "+", "%20") // libpq keeps a plus as it is
	return fmt.Sprintf("postgres:///%s?host=%s&port=%s&user=%s&sslmode=disable",
		url.PathEscape(name), host, s.port(), Superuser)
}

// Program returns the path of a Postgres program, such as pg_dump, that suits this server.
func (s *Server) Program(ctx context.Context, name string) (string, error) {
	return Program(ctx, s.DSN(), name)
}

// Close ends the lease. If it was the last one, Close waits until Postgres has shut down.
func (s *Server) Close() error {
	s.stopWatching()
	return s.releaseOnce()
}

// release undoes as much as start got done.
func (s *Server) release() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()

	var err error
	if s.lease != nil {
		err = s.lease.release(ctx)
	}
	if s.linkDir != "" {
		err = errors.Join(err, os.RemoveAll(s.linkDir))
	}
	return err
}

// Crash is Close without a shutdown: Postgres exits at once, and recovers when it next starts.
func (s *Server) Crash() error {
	s.stopWatching()
	err := s.home.signal(syscall.SIGQUIT)
	return errors.Join(err, s.Close())
}
