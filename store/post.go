package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/lib/pq"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Detail says whether a read brings the rendered HTML of its posts as well as their text.
type Detail bool

const (
	TextOnly Detail = false
	WithHTML Detail = true
)

const taskColumns = `coalesce(t.state, ''), coalesce(t.mode, ''), coalesce(t.lease_minutes, 0), coalesce(t.bids, 0),
	coalesce(t.revision, 0), coalesce(t.attempt, 0), coalesce(t.holder_id, 0), coalesce(t.lease_until, 'epoch'),
	coalesce(t.awaiting, false), coalesce(t.result_id, 0), coalesce(t.ending, '')`

func taskFields(t *wire.TaskState) []any {
	return []any{&t.State, &t.Mode, &t.LeaseMinutes, &t.Bids, &t.Revision, &t.Attempt, &t.Holder, &t.LeaseUntil, &t.Awaiting, &t.Result, &t.Ending}
}

// selectPosts is a query for the posts that another query picks, whose column id names them.
// The picked rows are called "picked" and the posts "p". Extra columns come first in each row.
func selectPosts(detail Detail, picked string, extra ...string) string {
	html := "''"
	if detail == WithHTML {
		html = "p.html"
	}
	var first string
	for _, column := range extra {
		first += column + ", "
	}
	return `SELECT ` + first + `p.id, p.thread_id, p.parent_id, p.kind, p.space, p.author_id,
			(SELECT handle FROM members WHERE id = p.author_id), p.created_at, p.hidden, p.retracted,
			p.title, p.tags, p.repo, p.base, p.budget, p.body, ` + html + `, p.html_version, p.patch_bytes,
			p.ordinal, p.bid_state, p.outcome, p.verdict, p.confirmed, p.disputed, p.supersedes, p.superseded_by,
			` + replyCount + `, ` + taskColumns + `,
			CASE WHEN t.holder_id <> 0 THEN (SELECT handle FROM members WHERE id = t.holder_id) ELSE '' END
		FROM (` + picked + `) picked
		CROSS JOIN LATERAL (SELECT * FROM public_posts WHERE id = picked.id OFFSET 0) p
		LEFT JOIN LATERAL (SELECT * FROM tasks WHERE p.kind = 'root' AND p.space = 'tasks' AND id = p.id OFFSET 0) t ON true`
}

// scanPost reads a row of selectPosts.
func scanPost(rows *sql.Rows, extra ...any) (wire.Post, error) {
	var p wire.Post
	var task wire.TaskState
	var htmlVersion int
	var holder string
	err := rows.Scan(slices.Concat(extra, []any{
		&p.ID, &p.Thread, &p.Parent, &p.Kind, &p.Space, &p.Author.ID,
		&p.Author.Handle, &p.CreatedAt, &p.Hidden, &p.Retracted,
		&p.Text.Title, (*pq.StringArray)(&p.Text.Tags), &p.Text.Repo, &p.Text.Base, &p.Text.Budget, &p.Text.Body, &p.HTML, &htmlVersion, &p.PatchBytes,
		&p.Ordinal, &p.Bid, &p.Outcome, &p.Verdict, &p.Confirmed, &p.Disputed, &p.Supersedes, &p.SupersededBy,
		&p.Replies,
	}, taskFields(&task), []any{&holder})...)
	if task.State != "" {
		p.Task = task.Status(holder)
	}
	if p.HTML != "" && htmlVersion != markdown.Version {
		p.HTML = markdown.Render(p.Text.Body)
	}
	return p, err
}

// queryPosts runs a query that begins with selectPosts.
func (s *Store) queryPosts(ctx context.Context, query string, args ...any) ([]wire.Post, error) {
	var posts []wire.Post
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		post, err := scanPost(rows)
		posts = append(posts, post)
		return err
	}, query, args...)
	return posts, err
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

// Patch returns a public post's patch, byte for byte.
func (s *Store) Patch(ctx context.Context, id wire.ID) (string, error) {
	var diff string
	err := s.reads.Get(ctx, &diff, `SELECT diff FROM patches JOIN public_posts ON id = post_id WHERE id = $1 AND patch_bytes > 0`, id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", wire.NotFound.Errorf("Post %d has no patch to show.", id)
	}
	return diff, describe("read a patch", err)
}

// PatchHTML returns the rendered patches of those posts that have a public one.
func (s *Store) PatchHTML(ctx context.Context, ids []wire.ID) (map[wire.ID]string, error) {
	rendered := map[wire.ID]string{}
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		var id wire.ID
		var current bool
		var text string
		err := rows.Scan(&id, &current, &text)
		if rendered[id] = text; !current {
			rendered[id] = markdown.RenderPatch(text)
		}
		return err
	}, `SELECT id, html_version = $2, CASE WHEN html_version = $2 THEN convert_to(patches.html, 'UTF8') ELSE diff END
		FROM patches JOIN public_posts ON id = post_id WHERE post_id = ANY ($1) AND patch_bytes > 0`, pg.Numbers(ids), markdown.Version)
	return rendered, describe("read patches", err)
}
