// Package pg is the plumbing between the store and lib/pq: connections that notice an outage,
// prepared statements, and rows sent as arrays. It knows nothing of a wire.
package pg

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/lib/pq"
)

// Timeout is the longest that anyone waits for Postgres. A server that works answers sooner, if
// only to say that a statement took too long.
const Timeout = 8 * time.Second

// Every query here is meant to be a few index lookups. The planner settings hold it to that even
// when a statement was planned while its tables were still empty. The timeouts end the transaction
// of a stuck instance before those who wait for its lock give up.
const connectionSettings = `
	SET plan_cache_mode = force_generic_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET default_transaction_isolation = 'read committed'; SET timezone = 'UTC';
	SET idle_in_transaction_session_timeout = '4s'; SET lock_timeout = '6s'; SET statement_timeout = '7s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// ParseDSN reads a database URL, or keyword=value pairs. Its errors quote nothing that may be a password.
func ParseDSN(dsn string) (pq.Config, error) {
	config, err := pq.NewConfig(strings.TrimSpace(dsn))
	if err != nil && strings.HasPrefix(err.Error(), "pq: ") {
		return config, err // it names one setting, and no value
	}
	if err != nil || isMistypedURL(config) {
		return config, errors.New("the database URL cannot be read: write it as " +
			"postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}

	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, Timeout)
	return config, nil
}

// isMistypedURL spots a URL that was read as one long keyword, which Postgres would quote back.
func isMistypedURL(config pq.Config) bool {
	for keyword := range config.Runtime {
		if strings.ContainsAny(keyword, ":/@") {
			return true
		}
	}
	return false
}

// OpenPlain opens a pool whose statements may take as long as they need, until ctx ends.
func OpenPlain(ctx context.Context, dsn string) (*sql.DB, error) {
	config, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}

	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		return dialUntil(ctx, network, address, timeout)
	}
	return sql.OpenDB(newConnector(config, dial)), nil
}

func newConnector(config pq.Config, d dialer) *pq.Connector {
	connector, _ := pq.NewConnectorConfig(config) // it only stores the config
	connector.Dialer(d)
	return connector
}

// dialer is a function as a pq.Dialer.
type dialer func(network, address string, timeout time.Duration) (net.Conn, error)

func (d dialer) Dial(network, address string) (net.Conn, error) { return d(network, address, Timeout) }

func (d dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	return d(network, address, timeout)
}

// dialUntil makes a connection that closes when ctx ends. lib/pq itself answers a cancelled context
// by asking the server to stop, which never ends the wait for a server that has stalled.
func dialUntil(ctx context.Context, network, address string, timeout time.Duration) (net.Conn, error) {
	d := net.Dialer{Timeout: timeout}
	conn, err := d.DialContext(ctx, network, address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return closeWith(ctx, conn), nil
}

// closeWith closes a connection when ctx ends.
func closeWith(ctx context.Context, conn net.Conn) net.Conn {
	unbind := context.AfterFunc(ctx, func() { _ = conn.Close() })
	return boundConn{Conn: conn, unbind: unbind}
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
