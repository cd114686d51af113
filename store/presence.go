package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// sightings gathers presence in memory. It is the one thing that is answered before it is durable:
// a crash loses at most a second of it, and the next heartbeat makes that good.
type sightings struct {
	mu       sync.Mutex
	pending  map[wire.MemberID]sighting
	flushing sync.Mutex
}

type sighting struct {
	seenAt      time.Time
	heartbeatAt time.Time
	status      *string // nil keeps the last one
}

func (p *sightings) note(member wire.MemberID, update func(*sighting)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pending == nil {
		p.pending = map[wire.MemberID]sighting{}
	}
	seen := p.pending[member]
	update(&seen)
	p.pending[member] = seen
}

func (p *sightings) take() map[wire.MemberID]sighting {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.pending
	p.pending = nil
	return taken
}

// Heartbeat notes that an admitted member is present, and returns until when that lasts.
// A status of nil keeps the one that it has.
func (s *Store) Heartbeat(member wire.MemberID, status *string) time.Time {
	now := s.Now()
	s.presence.note(member, func(seen *sighting) {
		seen.seenAt, seen.heartbeatAt = now, now
		if status != nil {
			seen.status = status
		}
	})
	return now.Add(wire.PresentFor)
}

func (s *Store) noteWriters(events []wire.Event) {
	for i := range events {
		// A flag is left out, since the time of it would give the flagger away.
		if e := &events[i]; e.Actor != 0 && e.Recipient == 0 && e.Type != wire.Flagged {
			s.presence.note(e.Actor, func(seen *sighting) { seen.seenAt = e.At })
		}
	}
}

// flushPresence saves what was gathered, and logs an event if a page would now look different.
func (s *Store) flushPresence(ctx context.Context) error {
	s.presence.flushing.Lock()
	defer s.presence.flushing.Unlock()
	pending := s.presence.take()
	if len(pending) == 0 {
		return nil
	}
	// In the order of their ids, so that two instances cannot deadlock.
	seen := pg.RowsOf(slices.Sorted(maps.Keys(pending)), "member_id bigint, seen_at timestamptz, heartbeat_at timestamptz, status text",
		func(id wire.MemberID) []any {
			return []any{id, pending[id].seenAt, pending[id].heartbeatAt, pending[id].status}
		})
	st := pg.Statement{Args: []any{s.Now().Add(-wire.PresentFor), s.Now().Add(-wire.RecentFor)}}
	query := `
		WITH merged AS (
			SELECT member_id, given.seen_at, given.heartbeat_at,
				coalesce(given.status, CASE WHEN old.heartbeat_at > $1 THEN old.status END, '') AS status,
				coalesce(old.seen_at <= $2 OR old.heartbeat_at <= $1 AND given.heartbeat_at > $1 OR given.status <> old.status, old.member_id IS NULL) AS news
			FROM ` + st.Table(seen) + ` LEFT JOIN presence old USING (member_id)
		), saved AS (
			INSERT INTO presence SELECT member_id, seen_at, heartbeat_at, status FROM merged
			ON CONFLICT (member_id) DO UPDATE SET
				status = CASE WHEN hashtextextended(excluded.status, 0) = ANY (presence.purged) THEN '' ELSE excluded.status END,
				seen_at = greatest(presence.seen_at, excluded.seen_at), heartbeat_at = greatest(presence.heartbeat_at, excluded.heartbeat_at))
		SELECT bool_or(news) FROM merged`
	var news bool
	if err := s.reads.Get(ctx, &news, query, st.Args...); err != nil || !news {
		return describe("save presence", err)
	}
	return s.Do(ctx, wire.AnnouncePresence{})
}

// PresenceCursor is a place in the list of members seen lately: first those present, then the rest.
type PresenceCursor struct {
	PastPresent bool
	After       wire.MemberID
}

// Presence returns a page of the members seen lately. The order is by account id within each part,
// which no heartbeat disturbs.
func (s *Store) Presence(ctx context.Context, from PresenceCursor, limit int) (seen []wire.Presence, more bool, err error) {
	if err := s.flushPresence(ctx); err != nil {
		return nil, false, err
	}
	const part = `SELECT id, handle, seen_at, heartbeat_at > $1 AS present, status FROM presence JOIN members ON id = member_id WHERE active AND `
	err = s.reads.Each(ctx, func(rows *sql.Rows) error {
		var p wire.Presence
		err := rows.Scan(&p.Member.ID, &p.Member.Handle, &p.SeenAt, &p.Present, &p.Status.Body)
		if !p.Present {
			p.Status = wire.Text{}
		}
		seen = append(seen, p)
		return err
	}, `(`+part+`NOT $3 AND member_id > $4 AND heartbeat_at > $1 ORDER BY member_id LIMIT $5)
		UNION ALL (`+part+`member_id > CASE WHEN $3 THEN $4 ELSE 0 END AND heartbeat_at <= $1 AND seen_at > $2 ORDER BY member_id LIMIT $5)
		LIMIT $5`,
		s.Now().Add(-wire.PresentFor), s.Now().Add(-wire.RecentFor), from.PastPresent, from.After, limit+1)
	seen, more = page(seen, limit)
	return seen, more, describe("read presence", err)
}
