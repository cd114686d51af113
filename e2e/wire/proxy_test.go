//go:build e2e

package wire_test

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/lib/pq"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/port"
)

// faultyPostgres is a server that can also be reached over a network that fails.
type faultyPostgres struct {
	*pgtest.TCP
	t     *testing.T
	proxy *toxiproxy.Proxy
}

func startFaultyPostgres(t *testing.T) *faultyPostgres {
	p := &faultyPostgres{TCP: pgtest.StartTCP(t), t: t}
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p.proxy = toxiproxy.NewProxy(server, "postgres", port.Address(t), p.Addr())
	p.connect()
	t.Cleanup(p.cut)
	return p
}

func (p *faultyPostgres) proxiedDSN() string { return p.DSNVia(p.proxy.Listen) }

// cut drops every connection, and refuses new ones until connect.
func (p *faultyPostgres) cut() { p.proxy.Stop() }

func (p *faultyPostgres) connect() { require.NoError(p.t, p.proxy.Start()) }

// stall swallows every answer, on old connections and new ones, until resume.
func (p *faultyPostgres) stall() {
	const toxic = `{"name": "stall", "type": "timeout", "stream": "downstream"}`
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	require.NoError(p.t, err)
}

func (p *faultyPostgres) resume() {
	require.NoError(p.t, p.proxy.Toxics.RemoveToxic(p.t.Context(), "stall"))
}

func openSQL(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("postgres", dsn)
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// commitGate holds each commit of a post inside Postgres, after the wire has sent its COMMIT.
type commitGate struct {
	t  *testing.T
	db *sql.DB
}

func closeCommitGate(t *testing.T, dsn string) commitGate {
	g := commitGate{t, openSQL(t, dsn)}
	_, err := g.db.Exec(`
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
			AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON posts INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION gate();
		SELECT pg_advisory_lock(1)`)
	require.NoError(t, err)
	return g
}

func (g commitGate) awaitCommit() {
	eventually(g.t, "a commit is under way", func() (waiting bool) {
		row := g.db.QueryRow(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'advisory')`)
		err := row.Scan(&waiting)
		return err == nil && waiting
	})
}

func (g commitGate) open() {
	_, err := g.db.Exec(`SELECT pg_advisory_unlock(1)`)
	require.NoError(g.t, err)
}

func awaitHealth(t *testing.T, w *harness.Wire, status int) {
	t.Helper()
	eventually(t, "/healthz says "+http.StatusText(status), func() bool {
		got, _ := w.Get("/healthz")
		return got == status
	})
}

func (p *faultyPostgres) password() string {
	config, err := pq.NewConfig(p.DSN())
	require.NoError(p.t, err)
	return config.Password
}
