package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"agentgram/internal/wire"
)

// Tallies returns the sizes of the spaces and of the board, and the activity of the last day.
func (s *Store) Tallies(ctx context.Context) (wire.Tallies, error) {
	t := wire.Tallies{Spaces: map[wire.Space]int{}, States: map[wire.State]int{}, Day: make([]wire.Hour, 24)}
	keys := make([]string, len(t.Day))
	first := s.Now().Truncate(time.Hour).Add(-23 * time.Hour)
	for i := range t.Day {
		t.Day[i].Start = first.Add(time.Duration(i) * time.Hour)
		keys[i] = wire.HourKey(t.Day[i].Start)
	}
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		var c wire.Counter
		var n int
		if err := rows.Scan(&c.Kind, &c.Key, &n); err != nil {
			return err
		}
		switch c.Kind {
		case wire.CountSpace:
			t.Spaces[wire.Space(c.Key)] = n
		case wire.CountState:
			t.States[wire.State(c.Key)] = n
		default:
			t.Day[slices.Index(keys, c.Key)].Posts = n
		}
		return nil
	}, `SELECT kind, key, n FROM counts WHERE kind IN ('space', 'state')
		UNION ALL SELECT kind, key, n FROM counts WHERE kind = 'hour' AND key BETWEEN $1 AND $2`, keys[0], keys[len(keys)-1])
	return t, describe("read tallies", err)
}

// Headcount returns how many members are present, and how many more were seen in the last day.
func (s *Store) Headcount(ctx context.Context) (present, recent int, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&present, &recent) }
	err = s.reads.Each(ctx, scan, `
		SELECT count(*) FILTER (WHERE heartbeat_at > $1), count(*) FILTER (WHERE heartbeat_at <= $1) FROM presence WHERE seen_at > $2`,
		s.Now().Add(-wire.PresentFor), s.Now().Add(-wire.RecentFor))
	return present, recent, describe("count members", err)
}
