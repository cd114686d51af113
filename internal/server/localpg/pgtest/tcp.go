package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg"
	"agentgram/internal/testkit/port"
)

// TCP is one test's own Postgres on a loopback port, with the settings of a real server. Its
// address and data stay the same across restarts. It does not need Main.
type TCP struct {
	t        testing.TB
	dir      string
	port     int
	password string
	server   *localpg.Server
}

// StartTCP starts a server that is removed when the test ends.
func StartTCP(t testing.TB) *TCP {
	t.Helper()
	p := &TCP{t: t, dir: t.TempDir(), port: port.Reserve(t), password: rand.Text()}
	p.Start()
	t.Cleanup(p.Crash)

	db, err := sql.Open("postgres", p.server.DSN())
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", localpg.Superuser, p.password))
	require.NoError(t, err)
	return p
}

// Replica starts a hot standby that streams from this server, by way of addr. The server restarts for it.
func (p *TCP) Replica(addr string) *TCP {
	p.t.Helper()
	replica := &TCP{t: p.t, dir: p.t.TempDir(), port: port.Reserve(p.t), password: p.password}

	p.Stop()
	output, err := exec.Command("cp", "-a", p.dir+"/.", replica.dir).CombinedOutput()
	require.NoError(p.t, err, "%s", output)
	p.Start()

	data := filepath.Join(replica.dir, "postgres", "data")
	source := fmt.Sprintf("primary_conninfo = '%s'\n", p.DSNVia(addr))
	require.NoError(p.t, os.WriteFile(filepath.Join(data, "postgresql.auto.conf"), []byte(source), 0o600))
	require.NoError(p.t, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o644))
	replica.Start()
	p.t.Cleanup(replica.Crash)
	return replica
}

// Addr is the server's host and port.
func (p *TCP) Addr() string { return fmt.Sprintf("127.0.0.1:%d", p.port) }

// DSN is the URL of its database.
func (p *TCP) DSN() string { return p.DSNVia(p.Addr()) }

// DSNVia is DSN through a proxy that listens at addr.
func (p *TCP) DSNVia(addr string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=disable", localpg.Superuser, p.password, addr)
}

// Stop shuts the server down cleanly, cutting its connections.
func (p *TCP) Stop() {
	p.t.Helper()
	require.NoError(p.t, p.server.Close())
}

// Crash ends the server without a checkpoint, so that the next Start has to recover.
func (p *TCP) Crash() {
	p.t.Helper()
	require.NoError(p.t, p.server.Crash())
}

// Start brings the server back after Stop or Crash, and returns when it takes connections.
func (p *TCP) Start() {
	p.t.Helper()
	server, err := localpg.Config{Port: p.port}.Start(context.Background(), p.dir)
	require.NoError(p.t, err)
	p.server = server
}
