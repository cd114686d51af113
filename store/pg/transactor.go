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

// Transactor is the writer's own connection, so that a flood of reads cannot hold writes up.
// It keeps its prepared statements from one transaction to the next, and starts over with a new
// connection after any failure. Only one goroutine may run transactions on it.
type Transactor struct {
	db         *sql.DB
	conn       *sql.Conn
	prepared   map[string]*sql.Stmt
	statements atomic.Int64
}

// maxPrepared bounds the statements kept: a batch's save has one shape for each set of tables.
const maxPrepared = 200

// NewTransactor returns a transactor that connects on first use.
func NewTransactor(connector driver.Connector) *Transactor {
	return &Transactor{db: sql.OpenDB(connector)}
}

// Ready reports whether there is a connection to go on with. Outside a transaction, each statement commits by itself.
func (t *Transactor) Ready() bool { return t.conn != nil && len(t.prepared) < maxPrepared }

// Begin starts a transaction with its first query. A connection that died while it was idle has
// done nothing yet, so it is simply replaced.
func (t *Transactor) Begin(scan Scan, query string) error {
	if t.Ready() {
		err := t.begin(scan, query)
		if err == nil || IsSlow(err) {
			return err
		}
	}

	t.drop()
	conn, err := t.db.Conn(context.Background())
	if err != nil {
		return err
	}
	t.conn = conn
	t.prepared = map[string]*sql.Stmt{}
	return t.begin(scan, query)
}

func (t *Transactor) begin(scan Scan, query string) error {
	t.statements.Add(1)
	rows, err := t.conn.QueryContext(context.Background(), "BEGIN; "+query)
	if err != nil {
		return t.dropOn(err)
	}
	return t.dropOn(scanAll(rows, scan))
}

// Each calls scan for every row of a query.
func (t *Transactor) Each(scan Scan, query string, args ...any) error {
	t.statements.Add(1)
	if t.prepared[query] == nil {
		stmt, err := t.conn.PrepareContext(context.Background(), query)
		if err != nil {
			return t.dropOn(err)
		}
		t.prepared[query] = stmt
	}
	return t.dropOn(eachRow(context.Background(), t.prepared[query], scan, args))
}

// Exec runs a statement that returns no rows.
func (t *Transactor) Exec(query string, args ...any) error {
	return t.Each(func(*sql.Rows) error { return nil }, query, args...)
}

// Commit ends the transaction, and returns once it is durable.
func (t *Transactor) Commit() error { return t.finish("COMMIT") }

// Rollback undoes the transaction, unless a failure has ended it already.
func (t *Transactor) Rollback() error {
	if t.conn == nil {
		return nil
	}
	return t.finish("ROLLBACK")
}

func (t *Transactor) finish(verb string) error {
	t.statements.Add(1)
	_, err := t.conn.ExecContext(context.Background(), verb)
	return t.dropOn(err)
}

// dropOn drops the connection if err is not nil, and returns err.
func (t *Transactor) dropOn(err error) error {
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

// Close disconnects.
func (t *Transactor) Close() {
	t.drop()
	_ = t.db.Close()
}

// Connections is the number of open connections.
func (t *Transactor) Connections() int { return t.db.Stats().OpenConnections }

// Statements is the number of statements run so far.
func (t *Transactor) Statements() int64 { return t.statements.Load() }

// IsSlow tells a server that is slow, which is not worth a second wait, from a connection that is gone.
func IsSlow(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || pq.As(err, pqerror.LockNotAvailable, pqerror.QueryCanceled) != nil
}
