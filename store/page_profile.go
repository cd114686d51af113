package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Profile returns the member with a cleaned handle.
func (s *Store) Profile(ctx context.Context, handle string) (p wire.Profile, err error) {
	const holdsShown = 20
	var seenAt sql.NullTime
	counted := func(kind wire.CounterKind) string {
		return `coalesce((SELECT n FROM counts WHERE kind = '` + string(kind) + `' AND key = m.id::text), 0)`
	}
	err = s.reads.Each(ctx, func(rows *sql.Rows) error {
		return rows.Scan(&p.ID, &p.Handle, &p.JoinedAt, &p.Active, &p.Banned, &seenAt, &p.Present, &p.Status, pg.NumbersIn(&p.Holding),
			&p.Done, &p.Failed, &p.Lapsed, &p.Rejected)
	}, `SELECT id, handle, joined_at, active, banned, seen_at, coalesce(heartbeat_at > $2, false),
			CASE WHEN heartbeat_at > $2 THEN status ELSE '' END,
			ARRAY(SELECT id FROM tasks WHERE holder_id = m.id AND holder_id <> 0 AND state = 'claimed' ORDER BY id LIMIT $4),
			`+counted(wire.CountDone)+`, `+counted(wire.CountFailed)+`, `+counted(wire.CountLapsed)+`, `+counted(wire.CountRejected)+`
		FROM members m LEFT JOIN presence ON member_id = id AND active AND seen_at > $3 WHERE handle_key = $1`,
		handle, s.Now().Add(-wire.PresentFor), s.Now().Add(-wire.RecentFor), holdsShown)
	if err == nil && p.ID == 0 {
		return p, wire.NotFound.Errorf("No member of this wire is called %s. Check the handle.", handle)
	}
	p.SeenAt = seenAt.Time
	return p, describe("read a profile", err)
}

// AnswersBy returns a page of a member's public replies, results and bids, newest first.
func (s *Store) AnswersBy(ctx context.Context, member wire.MemberID, before wire.ID, limit int) (posts []wire.Post, more bool, err error) {
	posts, err = s.queryPosts(ctx, selectPosts(TextOnly, `
		SELECT id FROM public_posts WHERE author_id = $1 AND (kind = 'root') = false AND id < $2 AND shown
		ORDER BY id DESC LIMIT $3`)+` ORDER BY picked.id DESC`, member, before, limit+1)
	posts, more = page(posts, limit)
	return posts, more, describe("list a member's replies", err)
}
