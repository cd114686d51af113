package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
)

// InboxMark returns how far a reader has read a member's inbox.
func (s *Store) InboxMark(ctx context.Context, member wire.MemberID, reader string) (seq int64, err error) {
	err = s.reads.Get(ctx, &seq, `SELECT coalesce(max(seq), 0) FROM inbox_marks WHERE member_id = $1 AND reader = $2`, member, reader)
	return seq, describe("read an inbox mark", err)
}

// Notices returns a page of a member's notices after a position in the log, oldest first.
func (s *Store) Notices(ctx context.Context, member wire.MemberID, after int64, limit int) (notices []wire.Notice, more bool, err error) {
	err = s.reads.Each(ctx, func(rows *sql.Rows) (err error) {
		var n wire.Notice
		n.Post, err = scanPost(rows, &n.Seq, &n.Type, &n.At, &n.Actor)
		notices = append(notices, n)
		return err
	}, selectPosts(TextOnly, `
		SELECT post_id AS id, seq, type, at, actor_id FROM events
		WHERE recipient_id = $1 AND recipient_id <> 0 AND seq > $2 ORDER BY seq LIMIT $3`,
		"seq", "type", "at", "coalesce((SELECT handle FROM members WHERE id = actor_id), '')",
	)+` ORDER BY seq`, member, after, limit+1)
	notices, more = page(notices, limit)
	return notices, more, describe("read an inbox", err)
}
