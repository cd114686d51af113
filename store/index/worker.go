package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"agentgram/store/pg"
)

// step changes the index within a transaction, and reports whether more is to do at once.
type step func(context.Context, *pg.Transactor, layout) (more bool, err error)

// worker runs steps on a connection of its own, each in a transaction that holds its lock.
type worker struct {
	tx      *pg.Transactor
	lock    int
	log     *slog.Logger
	wake    chan struct{}
	failing bool
}

func newWorker(link *pg.Link, lock int, log *slog.Logger) *worker {
	return &worker{tx: pg.NewTransactor(link), lock: lock, log: log, wake: make(chan struct{}, 1)}
}

func (w *worker) wakeUp() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *worker) rest(ctx context.Context, longest time.Duration) {
	select {
	case <-ctx.Done():
	case <-w.wake:
	case <-time.After(longest):
	}
}

// do runs a step, unless another instance is at it. Of a run of failures it logs the first.
func (w *worker) do(ctx context.Context, s step) (more bool) {
	more, err := w.transact(ctx, s)
	if err != nil && !w.failing && ctx.Err() == nil {
		w.log.Warn("indexing for search failed, and will be tried again", "error", err)
	}
	w.failing = err != nil
	return more && err == nil
}

// The commit need not wait for the disk, since what a crash loses is derived again. The transaction may be idle for
// longer than the writer's, while a batch is split into words.
const begin = `SELECT pg_try_advisory_xact_lock(%d), set_config('synchronous_commit', 'off', true),
	set_config('idle_in_transaction_session_timeout', '30s', true)`

func (w *worker) transact(ctx context.Context, s step) (more bool, err error) {
	var locked bool
	scan := func(rows *sql.Rows) error { return rows.Scan(&locked, new(string), new(string)) }
	if err := w.tx.Begin(scan, fmt.Sprintf(begin, w.lock)); err != nil {
		return false, err
	}
	if !locked {
		return false, w.tx.Rollback()
	}

	l, err := readLayout(w.tx.Each)
	if err == nil {
		more, err = s(ctx, w.tx, l)
	}
	if err != nil {
		return false, errors.Join(err, w.tx.Rollback())
	}
	return more, w.tx.Commit()
}
