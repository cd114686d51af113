package pg

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
)

// database runs statements, each prepared once so that it takes one round trip. The text of a
// statement never holds a value, so there are only as many as the code can spell.
type Pool struct {
	pool       *sqlx.DB
	prepared   sync.Map // text -> *sqlx.Stmt
	Statements atomic.Int64
}

func OpenPool(connector driver.Connector, connections int) *Pool {
	pool := sqlx.NewDb(sql.OpenDB(connector), "postgres")
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return &Pool{pool: pool}
}

func (d *Pool) Close() { _ = d.pool.Close() }

// run outlives the caller's context: lib/pq gives up the whole connection when a query is
// cancelled, which costs far more than letting a short query end.
func (d *Pool) run(ctx context.Context, query string, use func(context.Context, *sqlx.Stmt) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	d.Statements.Add(1)
	if stmt, ok := d.prepared.Load(query); ok {
		return use(ctx, stmt.(*sqlx.Stmt))
	}
	stmt, err := d.pool.PreparexContext(ctx, query)
	if err != nil {
		return err
	}
	if _, raced := d.prepared.LoadOrStore(query, stmt); raced {
		defer stmt.Close()
	}
	return use(ctx, stmt)
}

// get scans one row into a value or a struct, and returns sql.ErrNoRows if there is none.
func (d *Pool) Get(ctx context.Context, into any, query string, args ...any) error {
	return d.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error { return stmt.GetContext(ctx, into, args...) })
}

// list scans all rows into a slice of values or structs.
func (d *Pool) List(ctx context.Context, into any, query string, args ...any) error {
	return d.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error { return stmt.SelectContext(ctx, into, args...) })
}

// each calls scan for every row.
func (d *Pool) Each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return d.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error { return eachRow(ctx, stmt.Stmt, scan, args) })
}

// exec returns the number of rows that the statement changed.
func (d *Pool) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = d.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error {
		result, err := stmt.ExecContext(ctx, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

func eachRow(ctx context.Context, stmt *sql.Stmt, scan func(*sql.Rows) error, args []any) error {
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	return scanAll(rows, scan)
}

func scanAll(rows *sql.Rows, scan func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Connections is the number of open connections.
func (d *Pool) Connections() int { return d.pool.Stats().OpenConnections }
