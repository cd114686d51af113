package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// followSuperseding moves each id of a superseding post on to the first post of its chain that is shown. It becomes
// zero if all are hidden or retracted, so that the post before them is current again.
func followSuperseding[T any](ctx context.Context, s *Store, items []T, successorOf func(*T) *wire.ID) error {
	var successors []wire.ID
	for i := range items {
		if id := *successorOf(&items[i]); id != 0 {
			successors = append(successors, id)
		}
	}
	if len(successors) == 0 {
		return nil
	}

	firstShown := map[wire.ID]wire.ID{}
	scan := func(rows *sql.Rows) error {
		var successor, shown wire.ID
		err := rows.Scan(&successor, &shown)
		firstShown[successor] = shown
		return err
	}

	// The walk ends, since a post can only be superseded by a later one.
	err := s.reads.Each(ctx, scan, `
		WITH RECURSIVE chain (successor, id, shown, next) AS (
			SELECT id, id, shown, superseded_by FROM public_posts WHERE id = ANY ($1)
			UNION ALL
			SELECT chain.successor, p.id, p.shown, p.superseded_by FROM chain,
				LATERAL (SELECT * FROM public_posts WHERE id = chain.next `+lookUpEach+`) p
			WHERE NOT chain.shown)
		SELECT successor, id FROM chain WHERE shown`, pg.Numbers(successors))

	for i := range items {
		id := successorOf(&items[i])
		*id = firstShown[*id]
	}
	return err
}
