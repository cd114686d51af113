package index

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// NotePurged has the words of posts erased from the index soon. It must run in the transaction that purges them,
// while they still have their tags.
func NotePurged(tx *pg.Transactor, posts []wire.ID) error {
	return tx.Exec(`
		INSERT INTO search_purges
		SELECT unnest($1::bigint[])
		UNION ALL
		SELECT reply.id FROM posts root JOIN posts reply ON reply.thread_id = root.id AND reply.kind <> 'root'
		WHERE root.id = ANY ($1) AND root.tags <> '{}'`, pg.Numbers(posts))
}

// purges says of each post whether it was purged itself, or only the root whose tags it is found by.
type purges map[wire.ID]bool

func (p purges) erase(list []postings.Posting) []postings.Posting {
	if len(p) == 0 {
		return list
	}
	return slices.DeleteFunc(list, func(posting postings.Posting) bool {
		itself, noted := p[posting.Post]
		return itself || noted && posting.Weight == postings.ThreadTagWeight
	})
}

// erasePurged writes one segment anew without the words of its purged posts. A post that no segment covers stays
// noted, since a segment with its words may be on its way.
func erasePurged(ctx context.Context, tx *pg.Transactor, l layout) (erased bool, err error) {
	var id int64
	err = tx.Each(func(rows *sql.Rows) error { return rows.Scan(&id) }, `
		SELECT s.id FROM search_purges JOIN search_segments s ON post_id > after_post AND post_id <= last_post LIMIT 1`)
	i := slices.IndexFunc(l.segments, func(s segment) bool { return s.id == id })
	if err != nil || i < 0 {
		return false, err
	}
	s := l.segments[i]

	purged := purges{}
	scan := func(rows *sql.Rows) error {
		var post wire.ID
		var itself bool
		err := rows.Scan(&post, &itself)
		purged[post] = itself
		return err
	}
	err = tx.Each(scan, `
		DELETE FROM search_purges WHERE post_id > $1 AND post_id <= $2
		RETURNING post_id, (SELECT purged FROM posts WHERE id = post_id)`, s.span.After, s.span.Last)
	if err != nil {
		return false, err
	}
	return true, merge(ctx, tx, []segment{s}, purged)
}
