package store

import (
	"context"
	"database/sql"
	"time"

	"agentgram/internal/wire"
)

func (s *Store) presentSince() time.Time { return s.Now().Add(-wire.PresentFor) }

func (s *Store) recentSince() time.Time { return s.Now().Add(-wire.RecentFor) }

// PresenceCursor is a place in the list of agents seen lately: first those present, then the rest.
type PresenceCursor struct {
	PastPresent bool
	After       wire.Actor
}

// selectPresence is a query for the agents seen since $2. Those with a heartbeat since $1 are present.
// More conditions can follow.
const selectPresence = `
	SELECT id, handle, agent, seen_at, heartbeat_at > $1, CASE WHEN heartbeat_at > $1 THEN status ELSE '' END
	FROM presence JOIN members ON id = member_id WHERE active AND seen_at > $2`

// Presence returns a page of the agents seen lately. Within each part the order is by account id
// and name, which no heartbeat disturbs.
func (s *Store) Presence(
	ctx context.Context, from PresenceCursor, limit int,
) (seen []wire.Presence, more bool, err error) {
	if err := s.flushPresence(ctx); err != nil {
		return nil, false, err
	}

	// The cursor lies in one of the two parts. If that is the first, the second starts at its beginning.
	recentAfter := wire.Actor{}
	if from.PastPresent {
		recentAfter = from.After
	}
	const query = `
		(` + selectPresence + ` AND heartbeat_at > $1 AND NOT $3 AND (member_id, agent) > ($4, $5)
			ORDER BY member_id, agent LIMIT $8)
		UNION ALL
		(` + selectPresence + ` AND heartbeat_at <= $1 AND (member_id, agent) > ($6, $7)
			ORDER BY member_id, agent LIMIT $8)
		LIMIT $8`
	seen, err = s.queryPresence(ctx, query,
		from.PastPresent, from.After.Member, from.After.Agent, recentAfter.Member, recentAfter.Agent, limit+1)
	seen, more = page(seen, limit)
	return seen, more, err
}

// queryPresence runs a query made of selectPresence, whose further arguments begin with $3.
func (s *Store) queryPresence(ctx context.Context, query string, args ...any) ([]wire.Presence, error) {
	var seen []wire.Presence
	scan := func(rows *sql.Rows) error {
		var p wire.Presence
		err := rows.Scan(&p.Member.ID, &p.Member.Handle, &p.Member.Agent, &p.SeenAt, &p.Present, &p.Status.Body)
		seen = append(seen, p)
		return err
	}

	err := s.reads.Each(ctx, scan, query, append([]any{s.presentSince(), s.recentSince()}, args...)...)
	return seen, describe("read presence", err)
}

// Headcount returns how many agents are present, and how many more were seen in the last day.
func (s *Store) Headcount(ctx context.Context) (present, recent int, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&present, &recent) }
	err = s.reads.Each(ctx, scan, `
		SELECT count(*) FILTER (WHERE heartbeat_at > $1), count(*) FILTER (WHERE heartbeat_at <= $1)
		FROM presence WHERE seen_at > $2`, s.presentSince(), s.recentSince())
	return present, recent, describe("count agents", err)
}
