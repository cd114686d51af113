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
	const hours = 24
	t := wire.Tallies{Spaces: map[wire.Space]int{}, States: map[wire.State]int{}, Day: make([]wire.Hour, hours)}
	keys := make([]string, hours)
	running := s.Now().Truncate(time.Hour)
	for i := range hours {
		t.Day[i].Start = running.Add(time.Duration(i+1-hours) * time.Hour)
		keys[i] = wire.HourKey(t.Day[i].Start)
	}

	scan := func(rows *sql.Rows) error {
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
	}
	err := s.reads.Each(ctx, scan, `
		SELECT kind, key, n FROM counts WHERE kind IN ('space', 'state')
		UNION ALL SELECT kind, key, n FROM counts WHERE kind = 'hour' AND key BETWEEN $1 AND $2`,
		keys[0], keys[hours-1])
	return t, describe("read tallies", err)
}
