package pg

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"sync/atomic"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// transactor is the writer's own connection, so that a flood of reads cannot hold writes up.
// It keeps its prepared statements from one transaction to the next, and starts over with a new
// connection after any failure. Only the writer's goroutine uses it.
type Transactor struct {
	pool       *sql.DB
	conn       *sql.Conn
	prepared   map[string]*sql.Stmt
	Statements atomic.Int64
}

// maxPrepared bounds the statements kept: a batch's save has one shape for each set of tables.
const maxPrepared = 200

func NewTransactor(connector driver.Connector) *Transactor {
	return &Transactor{pool: sql.OpenDB(connector)}
}

// begin starts a transaction with its first query. A connection that died while it was idle has
// done nothing yet, so it is simply replaced.
func (t *Transactor) Begin(scan func(*sql.Rows) error, query string) error {
	if t.conn != nil && len(t.prepared) < maxPrepared {
		if err := t.open(scan, query); err == nil || !disconnected(err) {
			return err
		}
	}
	t.drop()
	conn, err := t.pool.Conn(context.Background())
	if err != nil {
		return err
	}
	t.conn, t.prepared = conn, map[string]*sql.Stmt{}
	return t.open(scan, query)
}

func (t *Transactor) open(scan func(*sql.Rows) error, query string) error {
	t.Statements.Add(1)
	rows, err := t.conn.QueryContext(context.Background(), "BEGIN; "+query)
	if err == nil {
		err = scanAll(rows, scan)
	}
	return t.check(err)
}

func (t *Transactor) Each(scan func(*sql.Rows) error, query string, args ...any) (err error) {
	t.Statements.Add(1)
	stmt := t.prepared[query]
	if stmt == nil {
		if stmt, err = t.conn.PrepareContext(context.Background(), query); err != nil {
			return t.check(err)
		}
		t.prepared[query] = stmt
	}
	return t.check(eachRow(context.Background(), stmt, scan, args))
}

// finish ends the transaction with COMMIT or ROLLBACK. After a failure it has ended already.
func (t *Transactor) Finish(verb string) error {
	if t.conn == nil {
		return nil
	}
	t.Statements.Add(1)
	_, err := t.conn.ExecContext(context.Background(), verb)
	return t.check(err)
}

func (t *Transactor) check(err error) error {
	if err != nil {
		t.drop()
	}
	return err
}

// drop closes the connection for good, which rolls back whatever it had begun.
func (t *Transactor) drop() {
	if t.conn != nil {
		_ = t.conn.Raw(func(any) error { return driver.ErrBadConn })
		t.conn = nil
	}
}

func (t *Transactor) Close() {
	t.drop()
	_ = t.pool.Close()
}

// disconnected tells a connection that is gone from a server that is slow, which is not worth a second wait.
func disconnected(err error) bool {
	return !errors.Is(err, os.ErrDeadlineExceeded) && pq.As(err, pqerror.LockNotAvailable, pqerror.QueryCanceled) == nil
}

// Connections is the number of open connections.
func (t *Transactor) Connections() int { return t.pool.Stats().OpenConnections }
