package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
)

// holdsShown bounds the tasks that a profile lists.
const holdsShown = 100

// Profile returns the member with a cleaned handle.
func (s *Store) Profile(ctx context.Context, handle string) (wire.Profile, error) {
	var p wire.Profile
	scan := func(rows *sql.Rows) error {
		return rows.Scan(&p.ID, &p.Handle, &p.JoinedAt, &p.Active, &p.Banned,
			&p.Done, &p.Failed, &p.Lapsed, &p.Rejected, &p.Untaken, &p.Retracted,
			&p.Usage.Tokens, &p.Usage.MicroUSD, &p.Usage.Milliseconds)
	}
	counted := func(kind wire.CounterKind) string {
		return `coalesce((SELECT n FROM counts WHERE kind = '` + string(kind) + `' AND key = m.id::text), 0)`
	}
	err := s.reads.Each(ctx, scan, `
		SELECT id, handle, joined_at, active, banned, `+counted(wire.CountDone)+`, `+counted(wire.CountFailed)+`,
			`+counted(wire.CountLapsed)+`, `+counted(wire.CountRejected)+`,
			`+counted(wire.CountUntaken)+`, `+counted(wire.CountRetracted)+`,
			`+counted(wire.CountTokens)+`, `+counted(wire.CountMicroUSD)+`, `+counted(wire.CountMilliseconds)+`
		FROM members m WHERE handle_key = $1`, handle)
	if err != nil {
		return p, describe("read a profile", err)
	}
	if p.ID == 0 {
		return p, wire.NotFound.Errorf("No member of this wire is called %s. Check the handle.", handle)
	}

	if err := s.flushPresence(ctx); err != nil {
		return p, err
	}
	p.Agents, err = s.queryPresence(ctx, selectPresence+` AND member_id = $3 ORDER BY seen_at DESC, agent`, p.ID)
	if err != nil {
		return p, err
	}
	p.Holding, err = listBy(ctx, s.reads, holdColumns, "t",
		`FROM tasks t WHERE `+heldBy("$1")+` ORDER BY id LIMIT $2`, p.ID, holdsShown)
	if err != nil || len(p.Holding) == 0 {
		return p, describe("read a member's holds", err)
	}

	held := wire.Filter{Space: wire.SpaceTasks, State: wire.StateClaimed, Holder: handle}
	p.Held, p.MoreHeld, err = s.List(ctx, ListQuery{Filter: held, Limit: holdsShown})
	return p, err
}

// pickAnswers is a query for the ids of at most $3 answers by the member $1, before $2.
const pickAnswers = `
	SELECT id FROM public_posts
	WHERE author_id = $1 AND ` + authorsAnswers + ` AND NOT hidden_by_ban AND id < $2 AND shown
	ORDER BY id DESC LIMIT $3`

// AnswersBy returns a page of a member's public replies, results and bids, newest first.
func (s *Store) AnswersBy(
	ctx context.Context, member wire.MemberID, before wire.ID, limit int,
) (posts []wire.Post, more bool, err error) {
	query := selectPosts(TextOnly, pickAnswers) + ` ORDER BY picked.id DESC`
	posts, err = s.queryPosts(ctx, query, member, before, limit+1)
	posts, more = page(posts, limit)
	return posts, more, describe("list a member's replies", err)
}
