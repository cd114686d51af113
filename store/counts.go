package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
)

// Counts returns the kept counts of one kind, by key. It is for the kinds with few keys: spaces and states.
func (s *Store) Counts(ctx context.Context, kind wire.CounterKind) (map[string]int, error) {
	counts := map[string]int{}
	scan := func(rows *sql.Rows) error {
		var key string
		var n int
		err := rows.Scan(&key, &n)
		counts[key] = n
		return err
	}

	err := s.reads.Each(ctx, scan, `SELECT key, n FROM counts WHERE kind = $1`, kind)
	return counts, describe("read counts", err)
}
