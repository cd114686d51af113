package store

import (
	"database/sql"
	"slices"
	"sync"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// needPost reads the id of one more post that the batch needs.
func (l *loader) needPost(rows *sql.Rows) error {
	var id wire.ID
	err := rows.Scan(&id)
	l.needs.Posts = append(l.needs.Posts, id)
	return err
}

// retries finds the latest post that each call wrote, if it was made before.
func (l *loader) retries() error {
	scan := func(rows *sql.Rows) error {
		var key wire.Digest
		var id wire.ID
		err := rows.Scan(&key, &id)
		l.ledger.Retries[key] = id
		l.needs.Posts = append(l.needs.Posts, id)
		return err
	}
	return byIDs(l, l.needs.Retries, scan,
		`SELECT retry_key, max(id) FROM posts WHERE retry_key = ANY ($1) AND retry_key <> 0 GROUP BY retry_key`)
}

// claimKeys finds the holds that were taken with the keys of this batch's claims.
func (l *loader) claimKeys() error {
	keys := pg.RowsOf(l.needs.ClaimKeys, "member_id bigint, key bigint", func(k wire.ClaimKey) []any {
		return []any{k.Member, k.Key}
	})
	return l.query(keys, l.needPost, func(given string) string {
		return `SELECT t.id FROM ` + given + `, LATERAL (
			SELECT id FROM tasks WHERE ` + heldBy("given.member_id") + ` AND claim_key = given.key ` + lookUpEach + `) t`
	})
}

func (l *loader) commitments() error {
	return byIDs(l, l.needs.Commitments, l.needPost, `
		SELECT id FROM tasks WHERE `+heldBy("ANY ($1)")+`
		UNION ALL SELECT id FROM posts WHERE author_id = ANY ($1) AND bid_state = 'open'`)
}

// histories finds all that members posted and flagged. Their results bring their tasks with them.
func (l *loader) histories() error {
	if len(l.needs.Histories) == 0 {
		return nil
	}

	members := pg.Numbers(l.needs.Histories)
	if err := l.tx.Each(l.needPost, `SELECT id FROM posts WHERE author_id = ANY ($1)`, members); err != nil {
		return err
	}
	return l.tx.Each(l.scanFlag, selectFlags()+` FROM flags WHERE member_id = ANY ($1)`, members)
}

// posts loads the posts that are needed, and then in further rounds whatever those bring with them.
func (l *loader) posts() error {
	loaded := map[wire.ID]bool{0: true} // 0 names no post
	for round := 0; ; round++ {
		var ids []wire.ID
		for _, id := range l.needs.Posts {
			if !loaded[id] {
				loaded[id] = true
				ids = append(ids, id)
			}
		}
		if len(ids) == 0 {
			return nil
		}

		l.needs.Posts = nil
		scan := func(rows *sql.Rows) error { return l.scanRecord(rows, round == 0) }
		if err := byIDs(l, ids, scan, recordQuery()); err != nil {
			return err
		}
	}
}

var recordQuery = sync.OnceValue(func() string {
	var r wire.Record
	return `SELECT ` + recordColumns(&r).Select("p") + `, ` + taskColumns(&r.Task).SelectOrZero("t") + `,
			` + replyCount + `,
			CASE WHEN t.bids > 0 THEN ARRAY(SELECT id FROM posts WHERE thread_id = p.id AND ` + bidStands + `) END
		FROM posts p LEFT JOIN tasks t USING (id) WHERE p.id = ANY ($1)`
})

// scanRecord loads a post, and notes what it brings with it. It is named if a command asked for it.
func (l *loader) scanRecord(rows *sql.Rows, named bool) error {
	var r wire.Record
	var bids []wire.ID
	fields := slices.Concat(
		recordColumns(&r).Fields(),
		taskColumns(&r.Task).Fields(),
		[]any{&r.Replies, pg.NumbersIn(&bids)},
	)
	if err := rows.Scan(fields...); err != nil {
		return err
	}
	l.ledger.LoadPost(r)

	l.needs.Members = append(l.needs.Members, r.Author, r.Task.Holder)
	l.needs.Posts = append(l.needs.Posts, r.Thread)
	l.needs.Posts = append(l.needs.Posts, bids...)
	// Retracting a post restores the one that it superseded. No rule looks further back, and a
	// chain of superseded posts can be thousands long, so only a named post brings its predecessor.
	if named {
		l.needs.Posts = append(l.needs.Posts, r.Supersedes)
	}
	return nil
}
