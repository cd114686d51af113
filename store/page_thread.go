package store

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

func (s *Store) loadRendered(ctx context.Context, ids []wire.ID) (map[wire.ID]*wire.Post, error) {
	return s.Posts(ctx, WithHTML, ids)
}

// RenderedPost returns one post with its HTML. Concurrent calls share a query, and must not change the post.
func (s *Store) RenderedPost(ctx context.Context, id wire.ID) (*wire.Post, error) {
	post, err := s.rendered.do(ctx, id)
	if err == nil && post == nil {
		err = wire.NoSuchPost(id)
	}
	return post, err
}

// selectAnswers is a query for replies, results and bids. It reads only what a page shows of them,
// and the source of a body only where its HTML must be made again. The renderer's version is $1.
func selectAnswers(picking string) string {
	return `SELECT id, thread_id, parent_id, kind, author_id, (SELECT handle FROM members WHERE id = author_id),
			CASE WHEN parent_id = thread_id THEN '' ELSE (
				SELECT handle FROM members WHERE id = (SELECT author_id FROM posts parent WHERE parent.id = p.parent_id)) END,
			created_at, hidden, retracted, ordinal, bid_state, outcome, verdict, budget, patch_bytes,
			html_version = $1, CASE WHEN html_version = $1 THEN html ELSE body END
		FROM public_posts p WHERE kind <> 'root' AND ` + picking
}

func (s *Store) queryAnswers(ctx context.Context, picking string, args ...any) ([]wire.Answer, error) {
	var answers []wire.Answer
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		answers = append(answers, wire.Answer{})
		a := &answers[len(answers)-1]
		var current bool
		err := rows.Scan(&a.ID, &a.Thread, &a.Parent, &a.Kind, &a.Author.ID, &a.Author.Handle, &a.To,
			&a.CreatedAt, &a.Hidden, &a.Retracted, &a.Ordinal, &a.Bid, &a.Outcome, &a.Verdict, &a.Text.Budget, &a.PatchBytes,
			&current, &a.HTML)
		if !current {
			a.HTML = markdown.Render(a.HTML)
		}
		return err
	}, selectAnswers(picking), append([]any{markdown.Version}, args...)...)
	return answers, describe("read replies", err)
}

// RepliesAfter returns the first replies and results of a thread with ids above after, oldest first.
func (s *Store) RepliesAfter(ctx context.Context, root, after wire.ID, limit int) ([]wire.Answer, error) {
	return s.queryAnswers(ctx, `thread_id = $2 AND id > $3 AND kind <> 'bid' ORDER BY id LIMIT $4`, root, after, limit)
}

// RepliesBefore returns the last replies and results of a thread with ids below before, oldest first.
func (s *Store) RepliesBefore(ctx context.Context, root, before wire.ID, limit int) ([]wire.Answer, error) {
	replies, err := s.queryAnswers(ctx, `thread_id = $2 AND id < $3 AND kind <> 'bid' ORDER BY id DESC LIMIT $4`, root, before, limit)
	slices.Reverse(replies)
	return replies, err
}

// Answers returns those of the posts that are replies, results or bids, oldest first.
func (s *Store) Answers(ctx context.Context, ids []wire.ID) ([]wire.Answer, error) {
	return s.queryAnswers(ctx, `id = ANY ($2) ORDER BY id`, pg.Numbers(ids))
}

// Bids returns a page of a task's standing bids, oldest first.
func (s *Store) Bids(ctx context.Context, task, after wire.ID, limit int) (bids []wire.Answer, more bool, err error) {
	bids, err = s.queryAnswers(ctx, `thread_id = $2 AND id > $3 AND bid_state IN ('open', 'awarded') ORDER BY id LIMIT $4`, task, after, limit+1)
	bids, more = page(bids, limit)
	return bids, more, err
}

// Timeline returns the latest steps of a task, oldest first.
func (s *Store) Timeline(ctx context.Context, task wire.ID, limit int) (steps []wire.Step, err error) {
	err = s.reads.List(ctx, &steps, `
		SELECT at, type, post_id AS post, attempt,
			coalesce((SELECT handle FROM members WHERE id = actor_id), '') AS actor,
			coalesce((SELECT handle FROM members WHERE id = member_id), '') AS holder,
			(SELECT outcome FROM posts WHERE id = post_id) AS outcome
		FROM events WHERE thread_id = $1 AND attempt <> 0 ORDER BY seq DESC LIMIT $2`, task, limit)
	slices.Reverse(steps)
	return steps, describe("read a timeline", err)
}

// ThreadNews returns what an open page of a thread has missed since a position in the log, however
// long ago that was: up to limit of the newest posts, and up to limit that were hidden, restored or retracted.
func (s *Store) ThreadNews(ctx context.Context, root wire.ID, since int64, limit int) (news []*wire.Event, err error) {
	err = s.reads.List(ctx, &news, `
		(SELECT 'posted' AS type, id AS post, thread_id AS thread FROM posts
		WHERE thread_id = $1 AND kind <> 'root'
			AND id > coalesce((SELECT post_id FROM events WHERE seq <= $2 AND type = 'posted' ORDER BY seq DESC LIMIT 1), 0)
		ORDER BY id DESC LIMIT $3)
		UNION ALL
		(SELECT type, post_id, thread_id FROM events
		WHERE thread_id = $1 AND seq > $2 AND `+changesText()+` LIMIT $3)`, root, since, limit)
	return news, describe("read a thread's news", err)
}
