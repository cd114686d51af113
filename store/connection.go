package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"net/url"
	"time"

	"github.com/lib/pq"
)

// Every query here is meant to be a few index lookups. The planner settings hold it to that even
// when a statement was planned while its tables were still empty. The timeouts end the transaction
// of a stuck instance before those who wait for its lock give up.
const sessionSettings = `
	SET plan_cache_mode = force_generic_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET default_transaction_isolation = 'read committed'; SET timezone = 'UTC';
	SET idle_in_transaction_session_timeout = '4s'; SET lock_timeout = '6s'; SET statement_timeout = '7s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// patience is the longest that anyone waits for Postgres, even if it has gone silent.
const patience = 8 * time.Second

func parseDSN(dsn string) (*pq.Connector, error) {
	connector, err := pq.NewConnector(dsn)
	if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
		return nil, errors.New("the database URL cannot be read: write it as postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	return connector, describe("read the database URL", err)
}

type connector struct{ *pq.Connector }

func newConnector(dsn string) (driver.Connector, error) {
	parsed, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	parsed.Dialer(impatientDialer{})
	return connector{parsed}, nil
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, sessionSettings, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// impatientDialer gives each request a deadline. lib/pq answers a cancelled context by asking the
// server to stop, which never ends the wait for a server that has stalled.
type impatientDialer struct{}

func (d impatientDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, patience)
}

func (impatientDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Write(request []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(request)
}
