package store

import (
	"context"
	"database/sql"
	"slices"
	"sync"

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
		return nil, wire.NoSuchPost(id)
	}
	return post, err
}

// selectAnswers is a query for replies, results and bids, to which conditions are added. It reads
// only what a page shows of them, and the source of a body only where its HTML has to be made.
var selectAnswers = sync.OnceValue(func() string {
	return `SELECT ` + publicColumns(new(wire.Post)).Select("p") + `, ` + handleOf("p.author_id") + `,
			coalesce(to_id, 0), coalesce(to_handle, ''), coalesce(to_agent, ''),
			title, check_command, html, CASE WHEN ` + isUnrendered() + ` THEN body END
		FROM public_posts p LEFT JOIN LATERAL (
			SELECT author_id, ` + handleOf("parent.author_id") + `, author_agent FROM posts parent
			WHERE p.parent_id <> p.thread_id AND parent.id = p.parent_id ` + lookUpEach + `
		) answered (to_id, to_handle, to_agent) ON true
		WHERE kind <> 'root' AND `
})

func (s *Store) queryAnswers(ctx context.Context, picking string, args ...any) ([]wire.Answer, error) {
	var answers []wire.Answer
	bodies := unrendered{}
	scan := func(rows *sql.Rows) error {
		var a wire.Answer
		var body *string
		err := rows.Scan(append(publicColumns(&a.Post).Fields(),
			&a.Author.Handle, &a.To.ID, &a.To.Handle, &a.To.Agent, &a.Text.Title, &a.Text.Check,
			&a.HTML, &body)...)
		if body != nil {
			bodies[len(answers)] = *body
		}
		answers = append(answers, a)
		return err
	}

	err := s.reads.Each(ctx, scan, selectAnswers()+picking, args...)
	if err != nil {
		return nil, describe("read replies", err)
	}

	postAt := func(i int) *wire.Post { return &answers[i].Post }
	s.render(ctx, bodies, postAt)
	if err := s.addVerdicts(ctx, len(answers), postAt); err != nil {
		return nil, err
	}
	return answers, s.addOutcomes(ctx, answers)
}

// RepliesAfter returns the first replies and results of a thread with ids above after, oldest first.
func (s *Store) RepliesAfter(ctx context.Context, root, after wire.ID, limit int) ([]wire.Answer, error) {
	const picking = `thread_id = $1 AND id > $2 AND kind <> 'bid' AND ` + unswept + ` ORDER BY id LIMIT $3`
	return s.queryAnswers(ctx, picking, root, after, limit)
}

// RepliesBefore returns the last replies and results of a thread with ids below before, oldest first.
func (s *Store) RepliesBefore(ctx context.Context, root, before wire.ID, limit int) ([]wire.Answer, error) {
	const picking = `thread_id = $1 AND id < $2 AND kind <> 'bid' AND ` + unswept + ` ORDER BY id DESC LIMIT $3`
	replies, err := s.queryAnswers(ctx, picking, root, before, limit)
	slices.Reverse(replies)
	return replies, err
}

// Answers returns those of the posts that are replies, results or bids, oldest first.
func (s *Store) Answers(ctx context.Context, ids []wire.ID) ([]wire.Answer, error) {
	return s.queryAnswers(ctx, `id = ANY ($1) ORDER BY id`, pg.Numbers(ids))
}

// ThreadNews returns what an open page of a thread has missed since a position in the log, however
// long ago that was: up to limit each of the newest posts, of rejections, and of texts that went or came back.
func (s *Store) ThreadNews(ctx context.Context, root wire.ID, since int64, limit int) ([]*wire.Event, error) {
	const lastPostSeen = `coalesce((
		SELECT post_id FROM events WHERE seq <= $2 AND type = 'posted' ORDER BY seq DESC LIMIT 1), 0)`

	var news []*wire.Event
	err := s.reads.List(ctx, &news, `
		(SELECT 'posted' AS type, id AS post, thread_id AS thread, 0 AS attempt FROM posts
			WHERE thread_id = $1 AND kind <> 'root' AND id > `+lastPostSeen+` ORDER BY id DESC LIMIT $3)
		UNION ALL
		(SELECT type, post_id, thread_id, attempt FROM events
			WHERE thread_id = $1 AND seq > $2 AND attempt <> 0 AND type = 'rejected' LIMIT $3)
		UNION ALL
		(SELECT type, post_id, thread_id, 0 FROM events
			WHERE thread_id = $1 AND seq > $2 AND `+changesText()+` LIMIT $3)`, root, since, limit)
	return news, describe("read a thread's news", err)
}
