package store

import (
	"context"

	"agentgram/internal/wire"
)

// Tags returns a page of the tags on public threads, in order, starting after one.
func (s *Store) Tags(ctx context.Context, after string, limit int) (tags []wire.TagCount, more bool, err error) {
	err = s.reads.List(ctx, &tags, `
		SELECT key AS tag, n AS threads FROM counts WHERE kind = 'tag' AND key > $1 AND n > 0
		ORDER BY key LIMIT $2`, after, limit+1)
	tags, more = page(tags, limit)
	return tags, more, describe("list tags", err)
}

// BusyTags returns the tags that the newest threads use most, each with all of its threads counted.
func (s *Store) BusyTags(ctx context.Context, limit int) (tags []wire.TagCount, err error) {
	const newest = 500
	err = s.reads.List(ctx, &tags, `
		SELECT tag, (SELECT n FROM counts WHERE kind = 'tag' AND key = tag COLLATE "C") AS threads
		FROM (SELECT tags FROM public_posts WHERE kind = 'root' AND shown ORDER BY id DESC LIMIT $1) lately,
			unnest(tags) tag
		GROUP BY tag ORDER BY count(*) DESC, tag LIMIT $2`, newest, limit)
	return tags, describe("find busy tags", err)
}
