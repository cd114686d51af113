package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sync"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Detail says whether a read brings the rendered HTML of its posts as well as their text.
type Detail bool

const (
	TextOnly Detail = false
	WithHTML Detail = true
)

// publicColumns are the columns of the view public_posts that every read of a post has.
func publicColumns(p *wire.Post) pg.Columns {
	return pg.Columns{
		pg.Col("id", "bigint", &p.ID),
		pg.Col("thread_id", "bigint", &p.Thread),
		pg.Col("parent_id", "bigint", &p.Parent),
		pg.Col("kind", "text", &p.Kind),
		pg.Col("author_id", "bigint", &p.Author.ID),
		pg.Col("author_agent", "text", &p.Author.Agent),
		pg.Col("created_at", "timestamptz", &p.CreatedAt),
		pg.Col("hidden", "boolean", &p.Hidden),
		pg.Col("hidden_by_ban", "boolean", &p.Swept),
		pg.Col("retracted", "boolean", &p.Retracted),
		pg.Col("budget", "text", &p.Text.Budget),
		pg.Col("patch_bytes", "integer", &p.PatchBytes),
		pg.Col("ordinal", "integer", &p.Ordinal),
		pg.Col("bid_state", "text", &p.Bid),
		pg.Col("outcome", "text", &p.Outcome),
		pg.Col("verdict", "text", &p.Verdict),
		pg.Col("rejected", "boolean", &p.Rejected),
		pg.Col("by_person", "boolean", &p.Text.ByPerson),
	}
}

// postColumns add the source text, and what only a root has.
func postColumns(p *wire.Post) pg.Columns {
	return append(publicColumns(p),
		pg.Col("space", "text", &p.Space),
		pg.Col("title", "text", &p.Text.Title),
		pg.Col("tags", "text[]", pg.TextsIn(&p.Text.Tags)),
		pg.Col("repo", "text", &p.Text.Repo),
		pg.Col("base", "text", &p.Text.Base),
		pg.Col("body", "text", &p.Text.Body),
		pg.Col("check_command", "text", &p.Text.Check),
		pg.Col("step_name", "text", &p.StepName),
		pg.Col("confirmed", "integer", &p.Confirmed),
		pg.Col("disputed", "integer", &p.Disputed),
		pg.Col("supersedes", "bigint", &p.Supersedes),
		pg.Col("superseded_by", "bigint", &p.SupersededBy),
	)
}

var postSelection = sync.OnceValue(func() string {
	return postColumns(new(wire.Post)).Select("p") + `, ` + taskColumns(new(wire.Task)).SelectOrZero("t") + `,
		` + handleOf("p.author_id") + `,
		CASE WHEN t.holder_id <> 0 THEN ` + handleOf("t.holder_id") + ` ELSE '' END,
		` + repliesWritten + `, p.withheld_replies, ` + lastOrdinal + `, p.plan_id`
})

// selectPosts is a query for the posts that another query picks, whose column id names them.
// The picked rows are called "picked" and the posts "p".
func selectPosts(detail Detail, picked string) string {
	columns := postSelection() + ", '', false"
	if detail == WithHTML {
		columns = postSelection() + ", p.html, " + isUnrendered()
	}

	return `SELECT ` + columns + ` FROM (` + picked + `) picked
		CROSS JOIN LATERAL (SELECT * FROM public_posts WHERE id = picked.id ` + lookUpEach + `) p
		LEFT JOIN LATERAL (
			SELECT * FROM tasks WHERE p.kind = 'root' AND p.space = 'tasks' AND id = p.id ` + lookUpEach + `) t ON true`
}

// scanPost reads a row of selectPosts.
func scanPost(rows *sql.Rows) (p wire.Post, needsRendering bool, err error) {
	var task wire.Task
	var holder string
	var plan wire.ID
	var written, withheld int
	var last *int
	err = rows.Scan(slices.Concat(
		postColumns(&p).Fields(),
		taskColumns(&task).Fields(),
		[]any{&p.Author.Handle, &holder, &written, &withheld, &last, &plan, &p.HTML, &needsRendering},
	)...)

	p.Replies = written - withheld
	p.LastOrdinal = *cmp.Or(last, &written)
	if task.State != "" {
		p.Task = task.Status(holder, plan)
	}
	return p, needsRendering, err
}

// queryPosts runs a query that begins with selectPosts.
func (s *Store) queryPosts(ctx context.Context, query string, args ...any) ([]wire.Post, error) {
	var posts []wire.Post
	bodies := unrendered{}
	scan := func(rows *sql.Rows) error {
		post, needsRendering, err := scanPost(rows)
		if needsRendering {
			bodies[len(posts)] = post.Text.Body
		}
		posts = append(posts, post)
		return err
	}

	if err := s.reads.Each(ctx, scan, query, args...); err != nil {
		return nil, err
	}

	postAt := func(i int) *wire.Post { return &posts[i] }
	s.render(ctx, bodies, postAt)
	if err := s.addVerdicts(ctx, len(posts), postAt); err != nil {
		return nil, err
	}
	return posts, s.followSuperseding(ctx, posts)
}

// Posts returns those of the posts that exist, by id.
func (s *Store) Posts(ctx context.Context, detail Detail, ids []wire.ID) (map[wire.ID]*wire.Post, error) {
	posts, err := s.queryPosts(ctx, selectPosts(detail, `SELECT unnest($1::bigint[]) AS id`), pg.Numbers(ids))

	byID := make(map[wire.ID]*wire.Post, len(posts))
	for i := range posts {
		byID[posts[i].ID] = &posts[i]
	}
	return byID, describe("read posts", err)
}

func (s *Store) loadPosts(ctx context.Context, ids []wire.ID) (map[wire.ID]*wire.Post, error) {
	return s.Posts(ctx, TextOnly, ids)
}

// Post returns one post, without its HTML. Concurrent calls share a query.
func (s *Store) Post(ctx context.Context, id wire.ID) (wire.Post, error) {
	post, err := s.posts.do(ctx, id)
	if err != nil {
		return wire.Post{}, err
	}
	if post == nil {
		return wire.Post{}, wire.NoSuchPost(id)
	}
	return *post, nil
}
