package store

import (
	"database/sql"
	"slices"
	"strconv"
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
	if l.memory != nil {
		l.guesses.newCalls = l.needs.Retries
		return nil
	}

	scan := func(rows *sql.Rows) error {
		var key wire.Digest
		var id wire.ID
		err := rows.Scan(&key, &id)
		l.ledger.Retries[key] = id
		l.needs.Posts = append(l.needs.Posts, id)
		return err
	}
	return byIDs(l, l.needs.Retries, scan,
		`SELECT retry_key, max(id) FROM posts WHERE `+writtenBy("$1")+` GROUP BY retry_key`)
}

// writtenBy is the condition that one of these calls wrote a post. Its second half selects the index.
func writtenBy(calls string) string { return `retry_key = ANY (` + calls + `) AND retry_key <> 0` }

// claimKeys finds the holds that were taken with the keys of this batch's claims.
func (l *loader) claimKeys() error {
	keys := pg.RowsOf(l.needs.ClaimKeys, "member_id bigint, key bigint", func(k wire.ClaimKey) []any {
		return []any{k.Member, k.Key}
	})
	return l.query(keys, l.needPost, func(given string) string {
		return `SELECT t.id FROM ` + given + `, LATERAL (
			SELECT id FROM tasks WHERE ` + heldBy("given.member_id") + `
				AND claim_key = given.key ` + lookUpEach + `) t`
	})
}

// commitments finds the first of each actor's holds and open bids, and notes who has more.
func (l *loader) commitments() error {
	scan := func(rows *sql.Rows) error {
		var actor wire.Actor
		var holds, bids []wire.ID
		err := rows.Scan(&actor.Member, &actor.Agent, pg.NumbersIn(&holds), pg.NumbersIn(&bids))

		l.needs.Posts = append(l.needs.Posts, slices.Concat(holds, bids)...)
		l.ledger.MoreWork[actor] = len(holds) == wire.MaxPiece || len(bids) == wire.MaxPiece
		return err
	}

	limit := ` LIMIT ` + strconv.Itoa(wire.MaxPiece)
	const openBids = `SELECT id FROM posts WHERE author_id = given.member_id AND bid_state = 'open'`
	return l.query(actorRows(l.needs.Commitments), scan, func(given string) string {
		return `SELECT member_id, agent,
				ARRAY(SELECT id FROM tasks WHERE ` + heldBy("given.member_id") + `
					AND given.agent IN ('', holder_agent) ORDER BY id` + limit + `),
				CASE WHEN agent = '' THEN ARRAY(` + openBids + ` ORDER BY author_agent, id` + limit + `)
					ELSE ARRAY(` + openBids + ` AND author_agent = given.agent ORDER BY id` + limit + `) END
			FROM ` + given
	})
}

// ancestors finds the tasks that these come after, however indirectly, so that a rule can look for a cycle.
func (l *loader) ancestors() error {
	if len(l.needs.Ancestors) == 0 {
		return nil
	}

	scan := func(rows *sql.Rows) error {
		var id wire.ID
		err := rows.Scan(&id)
		l.neighbours = append(l.neighbours, id)
		return err
	}
	return l.tx.Each(scan, `
		WITH RECURSIVE found (id) AS (
			SELECT unnest($1::bigint[])
			UNION SELECT jsonb_array_elements_text((SELECT workflow -> 'after' FROM tasks WHERE id = found.id))::bigint
			FROM found)
		SELECT id FROM found LIMIT $2`, pg.Numbers(l.needs.Ancestors), wire.MaxAncestors)
}

// reach says how far a post brings others with it.
type reach int

const (
	named     reach = iota // a command asked for it
	involved               // it is the thread, or in the plan, of one that is named
	neighbour              // a rule gets to it from one of those
)

// posts loads the posts that are needed, and then in further rounds whatever those bring with them. Neighbours come
// last, so that none of them is a post that should have brought more.
func (l *loader) posts() error {
	loaded := map[wire.ID]bool{0: true} // 0 names no post
	load := func(wanted *[]wire.ID, r reach) error {
		var ids []wire.ID
		for _, id := range *wanted {
			if !loaded[id] {
				loaded[id] = true
				ids = append(ids, id)
			}
		}
		*wanted = nil
		return byIDs(l, ids, func(rows *sql.Rows) error { return l.scanRecord(rows, r) }, recordQuery())
	}

	err := load(&l.needs.Posts, named)
	for err == nil && len(l.needs.Posts) > 0 {
		err = load(&l.needs.Posts, involved)
	}
	for err == nil && len(l.neighbours) > 0 {
		err = load(&l.neighbours, neighbour)
	}
	return err
}

var recordQuery = sync.OnceValue(func() string {
	var r wire.Record
	return `SELECT ` + recordColumns(&r).Select("p") + `, ` + taskColumns(&r.Task).SelectOrZero("t") + `,
			` + repliesWritten + `,
			CASE WHEN t.id IS NOT NULL THEN ARRAY(SELECT id FROM posts WHERE thread_id = p.id AND ` + bidStands + `) END
		FROM posts p LEFT JOIN tasks t USING (id) WHERE p.id = ANY ($1)`
})

// scanRecord loads a post, and notes what it brings with it.
func (l *loader) scanRecord(rows *sql.Rows, reach reach) error {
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
	l.neighbours = append(l.neighbours, bids...)
	l.bringWith(&r, reach)
	return nil
}

// bringWith notes the posts that a rule can get to from this one. Chains of dependents, and of superseded posts, can
// be thousands long, and no rule follows one for more than a step.
func (l *loader) bringWith(r *wire.Record, reach reach) {
	t := &r.Task
	l.neighbours = append(l.neighbours, r.Plan)
	// A plan is finished by its last step, so its dependents are needed wherever it is.
	if reach != neighbour || r.IsPlan() {
		l.neighbours = append(l.neighbours, t.Dependents...)
	}
	if reach == neighbour {
		return
	}

	l.needs.Posts = append(l.needs.Posts, r.Thread)
	l.needs.Posts = append(l.needs.Posts, t.Steps...)
	if l.needs.WholePlans {
		l.needs.Posts = append(l.needs.Posts, r.Plan)
	}
	l.neighbours = append(l.neighbours, t.Result)
	// Retracting a post restores the one that it superseded.
	// A post whose successor is gone can be superseded again.
	if reach == named {
		l.neighbours = append(l.neighbours, r.Supersedes, r.SupersededBy)
	}
}
