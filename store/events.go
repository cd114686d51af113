package store

import (
	"context"
	"database/sql"
	"strconv"
	"sync"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

const logChannel = "agentgram_log"

// Commit is what one batch of this instance added to the log.
type Commit struct {
	Events     []wire.Event
	CompleteAt time.Time // when the log held nothing beyond these events
	FollowsOwn bool      // the log was just as this instance's last commit had left it
}

// Observer follows the log for this instance.
type Observer interface {
	// Committed is called before the batch's callers are answered.
	Committed(Commit)
	// Seen returns how far it has read.
	Seen() wire.Head
}

// Observe sets the observer.
func (s *Store) Observe(observer Observer) { s.observer.Store(&observer) }

// furthestSeen is the end of the log as far as this instance knows. Only the writer may call it.
func (s *Store) furthestSeen() wire.Head {
	if observer := s.observer.Load(); observer != nil {
		if seen := (*observer).Seen(); seen.Seq > s.written.Seq {
			return seen
		}
	}
	return s.written
}

// announce tells this instance's observer of a commit, and has the other instances told soon.
func (s *Store) announce(commit Commit) {
	s.lastSeq.Store(s.written.Seq)
	select {
	case s.grown <- struct{}{}:
	default:
	}

	if observer := s.observer.Load(); observer != nil {
		(*observer).Committed(commit)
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
		}

		seq := strconv.FormatInt(s.lastSeq.Load(), 10)
		_, _ = s.logReads.Exec(ctx, `SELECT pg_notify($1, $2)`, logChannel, seq)
		time.Sleep(spacing)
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
		if notification == nil { // the listener has reconnected
			continue
		}
		seq, _ := strconv.ParseInt(notification.Extra, 10, 64)
		hint(seq)
	}
}

const selectHead = `SELECT seq, last_post, at, leap, stamp FROM log_head`

func scanHead(h *stampedHead) pg.Scan {
	return func(rows *sql.Rows) error { return rows.Scan(&h.Seq, &h.LastPost, &h.At, &h.Leap, &h.stamp) }
}

// Head returns the end of the log. It doubles as the check that the database answers.
func (s *Store) Head(ctx context.Context) (wire.Head, error) {
	var head stampedHead
	err := s.reads.Each(ctx, scanHead(&head), selectHead)
	return head.Head, describe("read the end of the log", err)
}

var eventSelection = sync.OnceValue(func() string { return eventColumns(new(wire.Event)).Select("e") })

var eventsQuery = sync.OnceValue(func() string {
	return `SELECT ` + eventSelection() + `,
			coalesce(root.space, ''), root.tags, coalesce(root.author_id, 0), ` + handleOf("root.author_id") + `,
			coalesce(root.plan_id, 0), CASE WHEN root.space = 'tasks' THEN ` + isPooled("root") + ` ELSE false END
		FROM (
			(SELECT * FROM events WHERE seq > $1 ORDER BY seq LIMIT $3)
			UNION ALL (SELECT * FROM passing_events WHERE seq > $2 ORDER BY seq LIMIT $3)
			ORDER BY seq LIMIT $3) e
		LEFT JOIN posts root ON root.id = e.thread_id
		ORDER BY seq`
})

// Events returns up to limit events after a position in the log, in order, notices included.
func (s *Store) Events(ctx context.Context, after int64, limit int) ([]wire.Event, error) {
	return readEvents(ctx, s.reads, after, after, limit)
}

func readEvents(ctx context.Context, pool *pg.Pool, lastingAfter, passingAfter int64, limit int) ([]wire.Event, error) {
	var events []wire.Event
	scan := func(rows *sql.Rows) error {
		var e wire.Event
		root := &e.Root
		err := rows.Scan(append(eventColumns(&e).Fields(),
			&root.Space, pg.TextsIn(&root.Tags), &root.Author.ID, &root.Author.Handle, &root.Plan, &root.Claimable)...)
		events = append(events, e)
		return err
	}

	err := pool.Each(ctx, scan, eventsQuery(), lastingAfter, passingAfter, limit)
	return events, describe("read the log", err)
}
