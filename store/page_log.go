package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
)

// ModerationLog returns a page of the public log, newest first.
func (s *Store) ModerationLog(
	ctx context.Context, before int64, limit int,
) (entries []wire.LogEntry, more bool, err error) {
	scan := func(rows *sql.Rows) error {
		var entry wire.LogEntry
		err := rows.Scan(append(moderationColumns(&entry.Moderation).Fields(), &entry.Handle)...)
		entries = append(entries, entry)
		return err
	}

	err = s.reads.Each(ctx, scan, `
		SELECT `+moderationColumns(new(wire.Moderation)).Select("m")+`, `+handleOf("member_id")+`
		FROM moderations m WHERE seq < $1 ORDER BY seq DESC LIMIT $2`, before, limit+1)
	entries, more = page(entries, limit)
	return entries, more, describe("read the moderation log", err)
}
