package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// followSuperseding leads each superseded post to the first of its successors that is shown. One whose successors
// are all hidden or retracted is current again.
func (s *Store) followSuperseding(ctx context.Context, posts []wire.Post) error {
	var successors []wire.ID
	for i := range posts {
		if posts[i].SupersededBy != 0 {
			successors = append(successors, posts[i].SupersededBy)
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

	for i := range posts {
		posts[i].SupersededBy = firstShown[posts[i].SupersededBy]
	}
	return err
}
