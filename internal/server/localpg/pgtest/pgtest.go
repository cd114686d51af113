// Package pgtest gives tests a real Postgres: an empty database each, on one throwaway server per
// test binary, or a server of their own to stop and restart.
package pgtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg"
)

// shared is the server of this test binary. Main sets it; the first DSN starts it.
var shared *throwaway

type throwaway struct {
	start     func() error
	dir       string
	server    *localpg.Server
	admin     *sql.DB
	databases atomic.Int64
}

// Main runs a package's tests and then removes the server, if one was needed. Call it from TestMain.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main for a TestMain that has more to do afterwards. It returns the exit code.
func Run(m interface{ Run() int }) int {
	shared = &throwaway{}
	shared.start = sync.OnceValue(shared.open)

	code := m.Run()
	if err := shared.close(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	return code
}

// DSN returns the URL of a new, empty database, which is dropped when the test ends.
func DSN(t testing.TB) string {
	t.Helper()
	require.NotNil(t, shared, "call pgtest.Main from TestMain")
	require.NoError(t, shared.start())

	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	_, err := shared.admin.Exec("CREATE DATABASE " + name + " TEMPLATE template0")
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := shared.admin.Exec("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)")
		require.NoError(t, err)
	})
	return shared.server.DatabaseDSN(name)
}

func (s *throwaway) open() (err error) {
	s.dir, err = os.MkdirTemp("", "pgtest-")
	if err != nil {
		return err
	}

	config := localpg.Config{Throwaway: true, Settings: []string{
		"max_connections=600", "shared_buffers=128MB", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off",
	}}
	s.server, err = config.Start(context.Background(), s.dir)
	if err != nil {
		return err
	}

	s.admin, err = sql.Open("postgres", s.server.DSN())
	return err
}

func (s *throwaway) close() (err error) {
	if s.admin != nil {
		err = errors.Join(s.admin.Close(), s.server.Crash())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}
