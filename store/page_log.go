package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// LogQuery asks for a page of the moderation log.
type LogQuery struct {
	Post   wire.ID       // only the entries that say why this post is hidden or shown
	Member wire.MemberID // only the entries about this member itself
	Before int64
	Limit  int
}

// ModerationLog returns a page of the public log, newest first.
func (s *Store) ModerationLog(ctx context.Context, q LogQuery) (entries []wire.LogEntry, more bool, err error) {
	st := pg.Statement{Args: []any{q.Before, q.Limit + 1}}
	condition := `seq < $1`
	switch {
	case q.Post != 0:
		post := st.Arg(q.Post)
		condition += ` AND (post_id = ` + post + ` OR seq = (
			SELECT cleanup_entry FROM members WHERE id = (
				SELECT author_id FROM posts WHERE id = ` + post + ` AND hidden_by_ban)))`
	case q.Member != 0:
		condition += ` AND post_id = 0 AND member_id = ` + st.Arg(q.Member)
	}

	entries, err = s.queryLog(ctx, condition+` ORDER BY seq DESC LIMIT $2`, st.Args...)
	entries, more = page(entries, q.Limit)
	return entries, more, err
}

// LogEntries returns those of the entries that exist, by their Seq.
func (s *Store) LogEntries(ctx context.Context, seqs []int64) (map[int64]*wire.LogEntry, error) {
	entries, err := s.queryLog(ctx, `seq = ANY ($1)`, pg.Numbers(seqs))

	bySeq := map[int64]*wire.LogEntry{}
	for i := range entries {
		bySeq[entries[i].Seq] = &entries[i]
	}
	return bySeq, err
}

// LatestDecisions returns the latest entry about each of the members themselves.
func (s *Store) LatestDecisions(ctx context.Context, members []wire.MemberID) ([]wire.LogEntry, error) {
	const picking = `seq IN (SELECT decision FROM members WHERE id = ANY ($1)) ORDER BY seq`
	return s.queryLog(ctx, picking, pg.Numbers(members))
}

func (s *Store) queryLog(ctx context.Context, picking string, args ...any) ([]wire.LogEntry, error) {
	// The verdicts are the last stage of a sweep.
	const sweeping = `'` + string(wire.StageVerdicts) + `' = ANY (cleanup_stages)`

	var entries []wire.LogEntry
	scan := func(rows *sql.Rows) error {
		var entry wire.LogEntry
		err := rows.Scan(append(moderationColumns(&entry.Moderation).Fields(), &entry.Handle, &entry.Running)...)
		entries = append(entries, entry)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT `+moderationColumns(new(wire.Moderation)).Select("m")+`, `+handleOf("member_id")+`,
			EXISTS (SELECT FROM members WHERE id = m.member_id AND cleanup_entry = m.seq AND `+sweeping+`)
		FROM moderations m WHERE `+picking, args...)
	return entries, describe("read the moderation log", err)
}
