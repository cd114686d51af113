package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentgram/internal/wire"
)

// ErrWentBack says that the log no longer has what was read from it, as after a failover to a replica that lagged.
// A wire.Leap mends it.
var ErrWentBack = errors.New("the database has gone back in time")

// Place is how far a follower has read the log. It remembers the last lasting event too, since a log that lost its
// end can grow past the same position again.
type Place struct {
	Seq int64

	lastingSeq int64
	lastingAt  time.Time
}

// Pass moves the place to an event.
func (p *Place) Pass(e *wire.Event) {
	p.Seq = e.Seq
	if !e.Passing() {
		p.lastingSeq = e.Seq
		p.lastingAt = e.At
	}
}

// End returns the end of the log, and the place from which to follow it.
func (s *Store) End(ctx context.Context) (head wire.Head, place Place, err error) {
	scan := func(rows *sql.Rows) error {
		return rows.Scan(&head.Seq, &head.LastPost, &head.Leap, &place.lastingSeq, &place.lastingAt)
	}
	err = s.logReads.Each(ctx, scan, `
		SELECT head.seq, last_post, leap, coalesce(last.seq, 0), coalesce(last.at, head.at)
		FROM log_head head LEFT JOIN (SELECT seq, at FROM events ORDER BY seq DESC LIMIT 1) last ON true`)

	place.Seq = head.Seq
	return head, place, describe("read the end of the log", err)
}

// EventsAfter returns the next events for a follower, on connections that no reader can take. If the log went back
// and has leapt since, they begin with that leap.
func (s *Store) EventsAfter(ctx context.Context, place Place, limit int) (events []wire.Event, more bool, err error) {
	events, err = readEvents(ctx, s.logReads, place.lastingSeq-1, place.Seq, limit)
	if err != nil {
		return nil, false, err
	}
	if news, intact := place.newsIn(events); intact {
		return news, len(events) == limit, nil
	}

	head, _, err := s.End(ctx)
	if err != nil {
		return nil, false, err
	}
	if head.Leap <= place.Seq {
		return nil, false, ErrWentBack
	}

	events, err = readEvents(ctx, s.logReads, head.Leap-1, head.Leap, limit)
	return events, len(events) == limit, err
}

// newsIn takes events that begin at the place's last lasting one, and checks that this is still the last before it.
func (p Place) newsIn(events []wire.Event) (news []wire.Event, intact bool) {
	if p.lastingSeq != 0 {
		if len(events) == 0 || events[0].Seq != p.lastingSeq || !events[0].At.Equal(p.lastingAt) {
			return nil, false
		}
		events = events[1:]
	}
	return events, len(events) == 0 || events[0].Seq > p.Seq
}
