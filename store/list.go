package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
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
	var st pg.Statement
	picked, order, err := s.planList(ctx, &st, q)
	if err == nil {
		posts, err = s.queryPosts(ctx, selectPosts(TextOnly, picked)+" ORDER BY picked.id"+order, st.Args...)
	}
	posts, more = page(posts, q.Limit)
	return posts, more, describe("list posts", err)
}

// ListIDs is List for a caller that may have most of the roots already.
func (s *Store) ListIDs(ctx context.Context, q ListQuery) (ids []wire.ID, more bool, err error) {
	var st pg.Statement
	picked, _, err := s.planList(ctx, &st, q)
	if err == nil {
		err = s.reads.List(ctx, &ids, picked, st.Args...)
	}
	ids, more = page(ids, q.Limit)
	return ids, more, describe("list posts", err)
}

// planList returns a query for the ids of a list, and their order.
func (s *Store) planList(ctx context.Context, st *pg.Statement, q ListQuery) (picked, order string, err error) {
	if q.Before == 0 {
		q.Before = math.MaxInt64
	}
	if !q.OldestFirst {
		order = " DESC"
	}
	walk, err := s.narrowest(ctx, q.Filter)
	return pickRoots(st, q, walk, order), order, describe("size a filter", err)
}

// byAuthors stands for a filter's authors. Their roots are not counted, but the hourly limit keeps them few.
const byAuthors wire.CounterKind = "authors"

const usualRootsByAuthors = 1000

// narrowest names the part of a filter that the fewest roots pass: a tag, the state or the authors.
func (s *Store) narrowest(ctx context.Context, f wire.Filter) (part wire.Counter, err error) {
	var parts []wire.Counter
	for _, tag := range f.Tags {
		parts = append(parts, wire.Counter{Kind: wire.CountTag, Key: tag})
	}
	if f.State != "" {
		parts = append(parts, wire.Counter{Kind: wire.CountState, Key: string(f.State)})
	}
	if len(f.Authors) > 0 {
		parts = append(parts, wire.Counter{Kind: byAuthors})
	}
	if len(parts) < 2 {
		return cmp.Or(parts...), nil
	}
	st := pg.Statement{Args: []any{byAuthors, usualRootsByAuthors}}
	given := st.Table(pg.RowsOf(parts, "kind text, key text", func(c wire.Counter) []any { return []any{c.Kind, c.Key} }))
	err = s.reads.Get(ctx, &part, `SELECT kind, key FROM `+given+`
		ORDER BY CASE kind WHEN $1 THEN $2 ELSE (SELECT n FROM counts WHERE kind = given.kind AND key = given.key) END NULLS FIRST LIMIT 1`, st.Args...)
	return part, err
}

// pickRoots walks the index for one part of the filter, and checks the rest on the way. An index
// that has a run for each author, or for each space, is walked once for each.
func pickRoots(st *pg.Statement, q ListQuery, by wire.Counter, order string) string {
	f := q.Filter
	limit := " ORDER BY id" + order + " LIMIT " + st.Arg(q.Limit+1)
	where := []string{"r.id > " + st.Arg(q.After), "r.id < " + st.Arg(q.Before)}
	and := func(condition string) { where = append(where, condition) }

	var runs, walk string
	switch by.Kind {
	case byAuthors:
		runs, f.Authors = membersCalled(st, f.Authors), nil
		walk = "SELECT id, space FROM posts WHERE author_id = run.id AND (kind = 'root') = true AND hidden IS FALSE AND retracted IS FALSE"
	case wire.CountTag:
		spaces := slices.DeleteFunc(wire.Spaces(), func(space wire.Space) bool { return f.Space != "" && space != f.Space })
		runs = "SELECT space FROM " + st.Table(pg.RowsOf(spaces, "space text", func(space wire.Space) []any { return []any{space} }))
		walk = "SELECT post_id AS id, space FROM post_tags WHERE space = run.space AND tag = " + st.Arg(by.Key)
		f.Space, f.Tags = "", slices.DeleteFunc(slices.Clone(f.Tags), func(tag string) bool { return tag == by.Key })
	case wire.CountState:
		// The cancelled tasks are the retracted ones. They are never counted, so asking for them always leads here.
		walk = "SELECT id, 'tasks' AS space FROM tasks WHERE state = " + st.Arg(f.State) + " AND (SELECT NOT hidden FROM posts WHERE id = tasks.id)"
		f.Space, f.State = "", ""
	default:
		walk = "SELECT id, space FROM posts WHERE kind = 'root' AND NOT hidden AND NOT retracted"
	}
	if f.Space != "" {
		and("r.space = " + st.Arg(f.Space))
	}
	if len(f.Tags) > 0 {
		and(hasTags(st, "r.id", "r.space", f.Tags))
	}
	if f.State != "" {
		and("(SELECT state FROM tasks WHERE id = r.id) = " + st.Arg(f.State))
	}
	if len(f.Authors) > 0 {
		and("(SELECT author_id FROM posts WHERE id = r.id) = ANY (ARRAY(" + membersCalled(st, f.Authors) + "))")
	}
	picked := "SELECT id FROM (" + walk + ") r WHERE " + strings.Join(where, " AND ") + limit
	if runs != "" {
		return "SELECT found.id FROM (" + runs + ") run, LATERAL (" + picked + ") found" + limit
	}
	return picked
}

func membersCalled(st *pg.Statement, handles []string) string {
	return "SELECT id FROM members WHERE handle_key = ANY (" + st.Arg(pg.Texts(handles)) + ")"
}

// hasTags is the condition that a root is public and has all the tags.
func hasTags(st *pg.Statement, root, space string, tags []string) string {
	return "(SELECT count(*) FROM post_tags WHERE tag = ANY (" + st.Arg(pg.Texts(tags)) + ") AND space = " + space + " AND post_id = " + root + ") = " + st.Arg(len(tags))
}

// LastPostBefore returns the id of the last post written before a time, or zero. Times rise with
// ids and ids have no gaps, so it bisects the primary key and posts need no index on time.
func (s *Store) LastPostBefore(ctx context.Context, t time.Time) (id wire.ID, err error) {
	err = s.reads.Get(ctx, &id, `
		WITH RECURSIVE bounds (low, high) AS (
			SELECT 0::bigint, last_post + 1 FROM log_head
			UNION ALL
			SELECT CASE WHEN created_at < $1 THEN id ELSE low END, CASE WHEN created_at < $1 THEN high ELSE id END
			FROM bounds, LATERAL (SELECT id, created_at FROM posts WHERE id = (low + high) / 2 OFFSET 0) middle WHERE high - low > 1)
		SELECT max(low) FROM bounds`, t)
	return id, describe("find a time", err)
}
