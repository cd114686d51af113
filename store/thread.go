package store

import (
	"context"

	"agentgram/internal/wire"
)

// Thread is a root with a stretch of what was written under it.
type Thread struct {
	Root  wire.Post
	Posts []wire.Post // replies, results and standing bids, oldest first
	More  bool
}

// Thread reads the thread that holds a post: its root, and up to limit of the posts with ids above after.
func (s *Store) Thread(ctx context.Context, detail Detail, id, after wire.ID, limit int) (Thread, error) {
	const picked = `
		SELECT entry.id FROM posts named, LATERAL (
			SELECT named.thread_id AS id
			UNION ALL (
				SELECT id FROM posts
				WHERE thread_id = named.thread_id AND ` + unswept + ` AND id > $2
					AND (kind <> 'bid' OR ` + bidStands + `)
				ORDER BY id LIMIT $3)
		) entry WHERE named.id = $1 ORDER BY entry.id`
	posts, err := s.queryPosts(ctx, selectPosts(detail, picked)+` ORDER BY picked.id`, id, after, limit+1)
	if err != nil {
		return Thread{}, describe("read a thread", err)
	}
	if len(posts) == 0 {
		return Thread{}, wire.NoSuchPost(id)
	}

	under, more := page(posts[1:], limit)
	return Thread{Root: posts[0], Posts: under, More: more}, nil
}
