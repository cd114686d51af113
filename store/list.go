package store

import (
	"context"
	"math"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// ListQuery asks for public roots with ids between After and Before, neither included.
type ListQuery struct {
	Filter      wire.Filter // cleaned
	After       wire.ID
	Before      wire.ID // zero for no bound
	OldestFirst bool
	Limit       int
}

// List returns a page of roots, without their HTML.
func (s *Store) List(ctx context.Context, q ListQuery) (posts []wire.Post, more bool, err error) {
	if q.Before == 0 {
		q.Before = math.MaxInt64
	}
	order := " DESC"
	if q.OldestFirst {
		order = ""
	}
	var st statement
	query := selectPosts(TextOnly, st.pickRoots(q, order)) + " ORDER BY picked.id" + order
	posts, err = s.queryPosts(ctx, query, st.args...)
	posts, more = page(posts, q.Limit)
	return posts, more, describe("list posts", err)
}

// pickRoots walks the one index that is likely to be narrowest, and checks the rest of the filter on the way.
func (st *statement) pickRoots(q ListQuery, order string) string {
	f := q.Filter
	limit := " ORDER BY id" + order + " LIMIT " + st.arg(q.Limit+1)
	where := []string{"r.id > " + st.arg(q.After), "r.id < " + st.arg(q.Before)}
	and := func(condition string) { where = append(where, condition) }
	const public = "NOT hidden AND NOT retracted"

	var walk string
	switch {
	case len(f.Authors) > 0:
		walk = "SELECT id, space FROM posts WHERE author_id = author.id AND (kind = 'root') = true AND hidden IS FALSE AND retracted IS FALSE"
	case len(f.Tags) > 0:
		walk = "SELECT post_id AS id, space FROM post_tags WHERE tag = " + st.arg(f.Tags[0])
		f.Tags = f.Tags[1:]
	case f.State != "":
		walk = "SELECT id FROM tasks WHERE state = " + st.arg(f.State) + " AND (SELECT " + public + " FROM posts WHERE id = tasks.id)"
		f.Space, f.State = "", ""
	default:
		walk = "SELECT id, space FROM posts WHERE kind = 'root' AND " + public
	}
	if f.Space != "" {
		and("r.space = " + st.arg(f.Space))
	}
	if len(f.Tags) > 0 {
		and(st.hasTags("r.id", f.Tags))
	}
	if f.State != "" {
		and("(SELECT state FROM tasks WHERE id = r.id) = " + st.arg(f.State))
	}
	picked := "SELECT id FROM (" + walk + ") r WHERE " + strings.Join(where, " AND ") + limit
	if len(f.Authors) > 0 {
		return "SELECT theirs.id FROM members author, LATERAL (" + picked + ") theirs WHERE author.handle_key = ANY (" + st.arg(texts(f.Authors)) + ")" + limit
	}
	return picked
}

// hasTags is the condition that a root is public and has all the tags.
func (st *statement) hasTags(root string, tags []string) string {
	return "(SELECT count(*) FROM post_tags WHERE post_id = " + root + " AND tag = ANY (" + st.arg(texts(tags)) + ")) = " + st.arg(len(tags))
}

// LastPostBefore returns the id of the last post written before a time, or zero. Times rise with
// ids and ids have no gaps, so it bisects the primary key and posts need no index on time.
func (s *Store) LastPostBefore(ctx context.Context, t time.Time) (id wire.ID, err error) {
	err = s.reads.get(ctx, &id, `
		WITH RECURSIVE bounds (low, high) AS (
			SELECT 0::bigint, last_post + 1 FROM log_head
			UNION ALL
			SELECT CASE WHEN created_at < $1 THEN id ELSE low END, CASE WHEN created_at < $1 THEN high ELSE id END
			FROM bounds, LATERAL (SELECT id, created_at FROM posts WHERE id = (low + high) / 2 OFFSET 0) middle WHERE high - low > 1)
		SELECT max(low) FROM bounds`, t)
	return id, describe("find a time", err)
}
