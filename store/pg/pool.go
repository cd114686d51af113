package pg

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
)

// Scan reads the current row.
type Scan func(*sql.Rows) error

// Pool runs statements, each prepared once so that it takes one round trip. The text of a
// statement never holds a value, so the number of prepared statements is bounded by the code.
type Pool struct {
	db         *sqlx.DB
	prepared   sync.Map // text -> *sqlx.Stmt
	statements atomic.Int64
}

// OpenPool returns a pool that keeps up to this many connections.
func OpenPool(connector driver.Connector, connections int) *Pool {
	db := sqlx.NewDb(sql.OpenDB(connector), "postgres")
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &Pool{db: db}
}

// Close disconnects.
func (p *Pool) Close() { _ = p.db.Close() }

// Connections is the number of open connections.
func (p *Pool) Connections() int { return p.db.Stats().OpenConnections }

// Statements is the number of statements run so far.
func (p *Pool) Statements() int64 { return p.statements.Load() }

// run outlives the caller's context: lib/pq gives up the whole connection when a query is
// cancelled, which costs far more than letting a short query end.
func (p *Pool) run(ctx context.Context, query string, use func(context.Context, *sqlx.Stmt) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()

	p.statements.Add(1)
	if stmt, ok := p.prepared.Load(query); ok {
		return use(ctx, stmt.(*sqlx.Stmt))
	}

	stmt, err := p.db.PreparexContext(ctx, query)
	if err != nil {
		return err
	}
	_, raced := p.prepared.LoadOrStore(query, stmt)
	if raced {
		defer stmt.Close()
	}
	return use(ctx, stmt)
}

// Get scans one row into a value or a struct, and returns sql.ErrNoRows if there is none.
func (p *Pool) Get(ctx context.Context, into any, query string, args ...any) error {
	return p.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error {
		return stmt.GetContext(ctx, into, args...)
	})
}

// List scans all rows into a slice of values or structs.
func (p *Pool) List(ctx context.Context, into any, query string, args ...any) error {
	return p.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error {
		return stmt.SelectContext(ctx, into, args...)
	})
}

// Each calls scan for every row.
func (p *Pool) Each(ctx context.Context, scan Scan, query string, args ...any) error {
	return p.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error {
		return eachRow(ctx, stmt.Stmt, scan, args)
	})
}

// Exec returns the number of rows that the statement changed.
func (p *Pool) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = p.run(ctx, query, func(ctx context.Context, stmt *sqlx.Stmt) error {
		result, err := stmt.ExecContext(ctx, args...)
		if err != nil {
			return err
		}
		changed, err = result.RowsAffected()
		return err
	})
	return changed, err
}

func eachRow(ctx context.Context, stmt *sql.Stmt, scan Scan, args []any) error {
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	return scanAll(rows, scan)
}

func scanAll(rows *sql.Rows, scan Scan) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
