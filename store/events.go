package store

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/lib/pq"

	"agentgram/internal/wire"
)

const logChannel = "agentgram_log"

// Observer is told of each of this instance's commits, before its callers are answered. The log
// held nothing beyond these events at the time given.
type Observer func(events []wire.Event, completeAt time.Time)

// Observe sets the observer.
func (s *Store) Observe(observer Observer) { s.observer.Store(&observer) }

func (s *Store) announce(events []wire.Event, completeAt time.Time) {
	s.lastSeq.Store(events[len(events)-1].Seq)
	select {
	case s.grown <- struct{}{}:
	default:
	}
	if observer := s.observer.Load(); observer != nil {
		(*observer)(events, completeAt)
	}
}

// notifyOthers sends one hint for however many commits came since the last. NOTIFY takes a
// cluster-wide lock until its commit, so it stays out of the writer's transaction. Followers also
// poll, so a lost hint only costs time.
func (s *Store) notifyOthers(ctx context.Context) {
	const spacing = 5 * time.Millisecond
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.grown:
			_, _ = s.reads.Exec(ctx, `SELECT pg_notify($1, $2)`, logChannel, strconv.FormatInt(s.lastSeq.Load(), 10))
			time.Sleep(spacing)
		}
	}
}

// Listen calls hint with the end of the log whenever an instance says that it grew, until ctx ends.
func (s *Store) Listen(ctx context.Context, hint func(seq int64)) {
	listener := s.link.NewListener(ctx, s.dsn)
	stop := context.AfterFunc(ctx, func() { _ = listener.Close() })
	defer stop()
	if err := listener.Listen(logChannel); err != nil && ctx.Err() == nil {
		s.log.Warn("other instances' writes will be noticed by polling alone", "error", err)
	}
	for notification := range listener.Notify {
		if notification != nil {
			seq, _ := strconv.ParseInt(notification.Extra, 10, 64)
			hint(seq)
		}
	}
}

// Head returns the end of the log. It doubles as the check that the database answers.
func (s *Store) Head(ctx context.Context) (head wire.Head, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&head.Seq, &head.LastPost, &head.At) }
	err = s.reads.Each(ctx, scan, `SELECT seq, last_post, at FROM log_head`)
	return head, describe("read the end of the log", err)
}

// Events returns up to limit events after a position in the log, in order, notices included.
func (s *Store) Events(ctx context.Context, after int64, limit int) ([]wire.Event, error) {
	var events []wire.Event
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		var e wire.Event
		err := rows.Scan(&e.Seq, &e.At, &e.Type, &e.Actor, &e.Member, &e.Recipient, &e.Post, &e.Thread, &e.Attempt,
			&e.Root.Space, (*pq.StringArray)(&e.Root.Tags), &e.Root.Author.ID, &e.Root.Author.Handle)
		events = append(events, e)
		return err
	}, `SELECT seq, at, type, actor_id, member_id, recipient_id, post_id, e.thread_id, attempt,
			coalesce(root.space, ''), root.tags, coalesce(author.id, 0), coalesce(author.handle, '')
		FROM (SELECT * FROM events WHERE seq > $1 ORDER BY seq LIMIT $2) e
		LEFT JOIN posts root ON root.id = e.thread_id LEFT JOIN members author ON author.id = root.author_id
		ORDER BY seq`, after, limit)
	return events, describe("read the log", err)
}
