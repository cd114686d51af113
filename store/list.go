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
	Filter       wire.Filter // cleaned
	After        wire.ID
	Before       wire.ID // zero for no bound
	OldestFirst  bool
	Limit        int
	WithoutSteps bool // for lists that a plan must not flood
}

func (q ListQuery) direction() string {
	if q.OldestFirst {
		return "ASC"
	}
	return "DESC"
}

// List returns a page of roots, without their HTML.
func (s *Store) List(ctx context.Context, q ListQuery) (posts []wire.Post, more bool, err error) {
	part, err := s.narrowest(ctx, q.Filter)
	if err != nil {
		return nil, false, err
	}

	var st pg.Statement
	query := selectPosts(TextOnly, pickRoots(&st, q, part)) + " ORDER BY picked.id " + q.direction()
	posts, err = s.queryPosts(ctx, query, st.Args...)
	posts, more = page(posts, q.Limit)
	return posts, more, describe("list posts", err)
}

// ListIDs is List for a caller that may have most of the roots already.
func (s *Store) ListIDs(ctx context.Context, q ListQuery) (ids []wire.ID, more bool, err error) {
	part, err := s.narrowest(ctx, q.Filter)
	if err != nil {
		return nil, false, err
	}

	var st pg.Statement
	query := pickRoots(&st, q, part)
	err = s.reads.List(ctx, &ids, query, st.Args...)
	ids, more = page(ids, q.Limit)
	return ids, more, describe("list posts", err)
}

// byAuthors stands for a filter's authors. Their roots are not counted, but the hourly limit keeps them few.
const byAuthors wire.CounterKind = "authors"

// These stand for a filter's plan and its holder, which few tasks pass.
const (
	byPlan   wire.CounterKind = "plan"
	byHolder wire.CounterKind = "holder"
)

const usualRootsByAuthors = 1000

// narrowest names the part of a filter that the fewest roots pass.
func (s *Store) narrowest(ctx context.Context, f wire.Filter) (wire.Counter, error) {
	switch {
	case f.Plan != 0:
		return wire.Counter{Kind: byPlan}, nil
	case f.Holder != "":
		return wire.Counter{Kind: byHolder}, nil
	case f.State == wire.StateCancelled:
		// Retracted tasks are cancelled, and only the index of states has them.
		return wire.Counter{Kind: wire.CountState, Key: string(f.State)}, nil
	}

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
	given := st.Table(pg.RowsOf(parts, "kind text, key text", func(c wire.Counter) []any {
		return []any{c.Kind, c.Key}
	}))
	var part wire.Counter
	err := s.reads.Get(ctx, &part, `SELECT kind, key FROM `+given+`
		ORDER BY CASE kind WHEN $1 THEN $2 ELSE (SELECT n FROM counts WHERE kind = given.kind AND key = given.key) END
		NULLS FIRST LIMIT 1`, st.Args...)
	return part, describe("size a filter", err)
}

// walk is a way through one index, which yields the id and space of roots.
type walk struct {
	roots string
	// runs is set for an index that has a run for each author, or for each space. It is a query for
	// those, and roots is walked once for each of its rows, which it knows as "run".
	runs string
	// rest is the part of the filter that the index does not answer.
	rest wire.Filter
}

// taskIsListed asks only that a task is not hidden, since a retracted one is listed among the cancelled.
const taskIsListed = `(SELECT NOT hidden FROM public_posts WHERE id = tasks.id)`

// walkFor returns the walk through the index for one part of a filter.
func walkFor(st *pg.Statement, f wire.Filter, part wire.Counter) walk {
	w := walk{rest: f}
	switch part.Kind {
	case byAuthors:
		// "IS TRUE" keeps the planner from choosing posts_roots, which would pass over everybody else's threads.
		w.roots = `SELECT id, space FROM public_posts
			WHERE author_id = run.id AND ` + authorsRoots + ` AND NOT hidden_by_ban AND shown IS TRUE`
		w.runs = membersCalled(st, f.Authors)
		w.rest.Authors = nil
	case byPlan:
		w.roots = `SELECT id, 'tasks' AS space FROM (` + stepsOf(st, f.Plan) + `) tasks WHERE ` + taskIsListed
		w.rest.Plan = 0
	case byHolder:
		states := wire.States()
		if f.State != "" {
			states = []wire.State{f.State}
		}
		w.roots = `SELECT id, 'tasks' AS space FROM tasks
			WHERE ` + hasHolder(st, f.Holder) + ` AND state = run.state AND ` + taskIsListed
		w.runs = `SELECT state FROM ` + st.Table(pg.RowsOf(states, "state text", oneValue))
		w.rest.Holder = ""
		w.rest.State = ""
	case wire.CountTag:
		spaces := wire.Spaces()
		if f.Space != "" {
			spaces = []wire.Space{f.Space}
		}
		w.roots = `SELECT post_id AS id, space FROM post_tags WHERE space = run.space AND tag = ` + st.Arg(part.Key)
		w.runs = `SELECT space FROM ` + st.Table(pg.RowsOf(spaces, "space text", oneValue))
		w.rest.Space = ""
		w.rest.Tags = slices.DeleteFunc(slices.Clone(f.Tags), func(tag string) bool { return tag == part.Key })
	case wire.CountState:
		w.roots = `SELECT id, 'tasks' AS space FROM tasks WHERE state = ` + st.Arg(f.State) + ` AND ` + taskIsListed
		w.rest.Space = ""
		w.rest.State = ""
	default:
		w.roots = `SELECT id, space FROM public_posts WHERE kind = 'root' AND shown`
	}
	return w
}

// pickRoots is a query for the ids of a list. It walks the index for one part of the filter, and
// checks the rest on the way.
func pickRoots(st *pg.Statement, q ListQuery, part wire.Counter) string {
	w := walkFor(st, q.Filter, part)

	where := append(conditions(st, w.rest),
		"r.id > "+st.Arg(q.After),
		"r.id < "+st.Arg(cmp.Or(q.Before, math.MaxInt64)),
	)
	if q.WithoutSteps {
		where = append(where, "(SELECT plan_id FROM posts WHERE id = r.id) = 0")
	}

	limit := " ORDER BY id " + q.direction() + " LIMIT " + st.Arg(q.Limit+1)
	picked := "SELECT id FROM (" + w.roots + ") r WHERE " + strings.Join(where, " AND ") + limit
	if w.runs == "" {
		return picked
	}
	return "SELECT found.id FROM (" + w.runs + ") run, LATERAL (" + picked + ") found" + limit
}

// conditions are those under which the root r, which has an id and a space, passes a filter.
func conditions(st *pg.Statement, f wire.Filter) []string {
	var where []string
	if f.Space != "" {
		where = append(where, "r.space = "+st.Arg(f.Space))
	}
	if len(f.Tags) > 0 {
		where = append(where, hasTags(st, "r.id", "r.space", f.Tags))
	}
	if f.State != "" {
		where = append(where, "(SELECT state FROM tasks WHERE id = r.id) = "+st.Arg(f.State))
	}
	if len(f.Authors) > 0 {
		authors := membersCalled(st, f.Authors)
		where = append(where, "(SELECT author_id FROM posts WHERE id = r.id) = ANY (ARRAY("+authors+"))")
	}
	if f.Plan != 0 {
		where = append(where, "r.id = ANY (ARRAY("+stepsOf(st, f.Plan)+"))")
	}
	if f.Holder != "" {
		where = append(where, "(SELECT "+hasHolder(st, f.Holder)+" FROM tasks WHERE id = r.id)")
	}
	return where
}

// stepsOf is a query for the ids of the steps that a plan has now.
func stepsOf(st *pg.Statement, plan wire.ID) string {
	return `SELECT jsonb_array_elements_text(workflow->'steps')::bigint AS id FROM tasks WHERE id = ` + st.Arg(plan)
}

// hasHolder is the condition that an account, or one agent, holds a task or gave the result that stands.
// "holder_id <> 0" matches the partial index tasks_holder.
func hasHolder(st *pg.Statement, holder string) string {
	handle, agent, _ := strings.Cut(holder, "/")
	condition := `holder_id = (` + membersCalled(st, []string{handle}) + `) AND holder_id <> 0 AND ending = ''`
	if agent != "" {
		condition += ` AND holder_agent = ` + st.Arg(agent)
	}
	return condition
}

// membersCalled is a query for the ids of the members with these handles.
func membersCalled(st *pg.Statement, handles []string) string {
	return "SELECT id FROM members WHERE handle_key = ANY (" + st.Arg(pg.Texts(handles)) + ")"
}

// hasTags is the condition that a root is public and has all the tags.
func hasTags(st *pg.Statement, root, space string, tags []string) string {
	return `(SELECT count(*) FROM post_tags
		WHERE tag = ANY (` + st.Arg(pg.Texts(tags)) + `) AND space = ` + space + ` AND post_id = ` + root + `
	) = ` + st.Arg(len(tags))
}

// LastPostBefore returns the id up to which posts were written before a time, or zero. It passes over those that a
// wrong clock dated after the last write.
func (s *Store) LastPostBefore(ctx context.Context, t time.Time) (wire.ID, error) {
	var id wire.ID
	err := s.reads.Get(ctx, &id, `
		SELECT coalesce((
			SELECT id - 1 FROM posts WHERE created_at BETWEEN $1 AND head.at ORDER BY created_at, id LIMIT 1
		), last_post) FROM log_head head`, t)
	return id, describe("find a time", err)
}
