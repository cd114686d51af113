package store

import (
	"agentgram/internal/wire"
	"agentgram/store/index"
	"agentgram/store/pg"
)

// purge erases what moderators purged in a batch. It runs after the batch's save, so that it also
// reaches what the same batch wrote.
func purge(tx *pg.Transactor, c *wire.Changes) error {
	if err := purgePosts(tx, c.PurgedPosts); err != nil {
		return err
	}
	if err := purgeStatuses(tx, c.PurgedStatuses); err != nil {
		return err
	}
	return purgeReasons(tx, c.PurgedReasons)
}

// purgePosts erases text, wherever a copy or a quotation of it is kept. The digests stay, so that a
// retry of the call does not publish the text again.
func purgePosts(tx *pg.Transactor, posts []*wire.Record) error {
	if len(posts) == 0 {
		return nil
	}

	var ids []wire.ID
	var tags []string
	for _, post := range posts {
		ids = append(ids, post.ID)
		tags = append(tags, post.Tags...)
	}
	if err := index.NotePurged(tx, ids); err != nil {
		return err
	}
	return tx.Exec(`
		WITH patch AS (DELETE FROM patches WHERE post_id = ANY ($1)),
			landed AS (UPDATE series SET diff = '' WHERE step_id = ANY ($1) OR result_id = ANY ($1)),
			reasons AS (UPDATE flags SET reason = '' WHERE post_id = ANY ($1)),
			unused_tags AS (DELETE FROM counts WHERE kind = 'tag' AND key = ANY ($2) AND n = 0)
		UPDATE posts SET title = '', tags = '{}', repo = '', base = '', budget = '', body = '', html = '',
			check_command = '', step_name = '', patch_bytes = 0
		WHERE id = ANY ($1)`, pg.Numbers(ids), pg.Texts(tags))
}

func purgeStatuses(tx *pg.Transactor, members []wire.MemberID) error {
	if len(members) == 0 {
		return nil
	}
	return tx.Exec(`
		UPDATE presence SET status = '', purged = purged || hashtextextended(status, 0)
		WHERE member_id = ANY ($1) AND status <> ''`, pg.Numbers(members))
}

func purgeReasons(tx *pg.Transactor, entries []int64) error {
	if len(entries) == 0 {
		return nil
	}
	return tx.Exec(`UPDATE moderations SET reason = '' WHERE seq = ANY ($1)`, pg.Numbers(entries))
}
