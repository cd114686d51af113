package store

import (
	"database/sql"
	"slices"
	"time"

	"github.com/lib/pq"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// loader fills a ledger with what a batch needs. It runs one query for each kind of need, however
// many commands there are, and none for a kind that nobody has.
type loader struct {
	tx       *pg.Transactor
	ledger   *wire.Ledger
	needs    *wire.Needs
	commands int
}

func (l *loader) load() error {
	// The first steps add to the posts that are needed, and the posts add to the members.
	for _, step := range []func() error{
		l.retries, l.patterns, l.claimKeys, l.commitments, l.histories, l.flags, l.posts,
		l.members, l.readings, l.confirmations, l.challenges, l.moderations,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// query runs a statement about the given rows, unless there are none.
func (l *loader) query(given *pg.Rows, scan func(*sql.Rows) error, text func(given string) string) error {
	if given.Empty() {
		return nil
	}
	var s pg.Statement
	query := text(s.Table(given))
	return l.tx.Each(scan, query, s.Args...)
}

// byIDs runs a statement whose $1 is a list of ids, unless there are none.
func byIDs[T ~int64](l *loader, ids []T, scan func(*sql.Rows) error, query string) error {
	if len(ids) == 0 {
		return nil
	}
	return l.tx.Each(scan, query, pg.Numbers(ids))
}

func (l *loader) needPost(rows *sql.Rows) error {
	var id wire.ID
	err := rows.Scan(&id)
	l.needs.Posts = append(l.needs.Posts, id)
	return err
}

func (l *loader) retries() error {
	return byIDs(l, l.needs.Retries, func(rows *sql.Rows) error {
		var key wire.Digest
		var id wire.ID
		err := rows.Scan(&key, &id)
		l.ledger.Retries[key], l.needs.Posts = id, append(l.needs.Posts, id)
		return err
	}, `SELECT retry_key, max(id) FROM posts WHERE retry_key = ANY ($1) AND retry_key <> 0 GROUP BY retry_key`)
}

func (l *loader) claimKeys() error {
	keys := pg.RowsOf(l.needs.ClaimKeys, "holder_id bigint, claim_key bigint", func(k wire.ClaimKey) []any { return []any{k.Member, k.Key} })
	return l.query(keys, l.needPost, func(given string) string {
		return `SELECT t.id FROM ` + given + `, LATERAL (
			SELECT id FROM tasks WHERE holder_id = given.holder_id AND holder_id <> 0 AND state = 'claimed' AND claim_key = given.claim_key OFFSET 0) t`
	})
}

func (l *loader) commitments() error {
	return byIDs(l, l.needs.Commitments, l.needPost, `
		SELECT id FROM tasks WHERE holder_id = ANY ($1) AND holder_id <> 0 AND state = 'claimed'
		UNION ALL SELECT id FROM posts WHERE author_id = ANY ($1) AND bid_state = 'open'`)
}

// A member's results are among its posts, and bring their tasks with them.
func (l *loader) histories() error {
	if err := byIDs(l, l.needs.Histories, l.needPost, `SELECT id FROM posts WHERE author_id = ANY ($1)`); err != nil {
		return err
	}
	return byIDs(l, l.needs.Histories, l.scanFlag, `SELECT post_id, member_id, void FROM flags WHERE member_id = ANY ($1)`)
}

func votes(all []wire.Vote) *pg.Rows {
	return pg.RowsOf(all, "post_id bigint, member_id bigint", func(v wire.Vote) []any { return []any{v.Post, v.Member} })
}

func (l *loader) flags() error {
	return l.query(votes(l.needs.Flags), l.scanFlag, func(given string) string {
		return `SELECT post_id, member_id, void FROM ` + given + ` JOIN flags USING (post_id, member_id)`
	})
}

func (l *loader) scanFlag(rows *sql.Rows) error {
	var flag wire.Flag
	err := rows.Scan(&flag.Post, &flag.Member, &flag.Void)
	l.ledger.Flags[flag.Vote], l.needs.Posts = &flag, append(l.needs.Posts, flag.Post)
	return err
}

func (l *loader) confirmations() error {
	return l.query(votes(l.needs.Confirmations), func(rows *sql.Rows) error {
		var c wire.Confirmation
		err := rows.Scan(&c.Post, &c.Member, &c.Verdict, &c.Note)
		l.ledger.Confirmations[c.Vote] = &c
		return err
	}, func(given string) string {
		return `SELECT post_id, member_id, verdict, note FROM ` + given + ` JOIN confirmations USING (post_id, member_id)`
	})
}

func (l *loader) challenges() error {
	if len(l.needs.Challenges) == 0 {
		return nil
	}
	return l.tx.Each(func(rows *sql.Rows) error {
		var c wire.Challenge
		err := rows.Scan(&c.SecretHash, &c.Handle, &c.Nonce, &c.ExpiresAt)
		l.ledger.Challenges[c.SecretHash] = c
		return err
	}, `SELECT secret_hash, handle, nonce, expires_at FROM challenges WHERE secret_hash = ANY ($1)`, pg.Texts(l.needs.Challenges))
}

func (l *loader) moderations() error {
	return byIDs(l, l.needs.Moderations, func(rows *sql.Rows) error {
		var m wire.Moderation
		err := rows.Scan(&m.Seq, &m.Member, &m.Reason)
		l.ledger.Moderations[m.Seq] = &m
		return err
	}, `SELECT seq, member_id, reason FROM moderations WHERE seq = ANY ($1)`)
}

const memberColumns = `m.id, m.handle, m.token_hash, m.active, m.banned, m.holds, m.pins, m.joined_at`

func memberFields(m *wire.Member) []any {
	return []any{&m.ID, &m.Handle, &m.TokenHash, &m.Active, &m.Banned, &m.Holds, (*pq.StringArray)(&m.Pins), &m.JoinedAt}
}

func (l *loader) members() error {
	scan := func(rows *sql.Rows) error {
		var member wire.Member
		err := rows.Scan(memberFields(&member)...)
		l.ledger.LoadMember(member)
		return err
	}
	const byID = `SELECT ` + memberColumns + ` FROM members m WHERE id = ANY ($1)`
	if len(l.needs.Handles) == 0 {
		return byIDs(l, l.needs.Members, scan, byID)
	}
	return l.tx.Each(scan, byID+` OR handle_key = ANY ($2) OR pins && $2`, pg.Numbers(l.needs.Members), pg.Texts(l.needs.Handles))
}

// readings loads each meter's last use, and the earlier ones that could block this batch's.
func (l *loader) readings() error {
	wanted := map[wire.Meter]int{}
	for _, meter := range l.needs.Meters {
		if l.ledger.Policy.Limits[meter.Limit] > 0 {
			wanted[meter]++
		}
	}
	meters := &pg.Rows{Columns: "subject bigint, name text, most bigint, wanted bigint"}
	for meter, n := range wanted {
		meters.Add(meter.Subject, meter.Limit, l.ledger.Policy.Limits[meter.Limit], n)
		l.ledger.Readings[meter] = &wire.Reading{Times: map[int64]time.Time{}}
	}
	return l.query(meters, func(rows *sql.Rows) error {
		var meter wire.Meter
		var last, number int64
		var at sql.NullTime
		if err := rows.Scan(&meter.Subject, &meter.Limit, &last, &number, &at); err != nil {
			return err
		}
		reading := l.ledger.Readings[meter]
		reading.Last, reading.Times[number] = last, at.Time
		return nil
	}, func(given string) string {
		return `SELECT given.subject, given.name, last.number, coalesce(blocking.number, 0), blocking.at
			FROM ` + given + `
			CROSS JOIN LATERAL (
				SELECT number FROM uses WHERE subject = given.subject AND name = given.name ORDER BY number DESC LIMIT 1) last
			LEFT JOIN LATERAL (
				SELECT number, at FROM uses WHERE last.number + wanted > most AND subject = given.subject AND name = given.name
					AND number > last.number - most AND number <= last.number - most + wanted OFFSET 0) blocking ON true`
	})
}

// posts loads the posts that are needed, then whatever those bring with them.
func (l *loader) posts() error {
	asked := map[wire.ID]bool{0: true}
	for named := true; ; named = false {
		ids := slices.DeleteFunc(l.needs.Posts, func(id wire.ID) bool {
			repeat := asked[id]
			asked[id] = true
			return repeat
		})
		if len(ids) == 0 {
			return nil
		}
		l.needs.Posts = nil
		if err := byIDs(l, ids, func(rows *sql.Rows) error { return l.scanRecord(rows, named) }, recordQuery); err != nil {
			return err
		}
	}
}

// replyCount is the number of replies and results under the root p: its newest post's ordinal.
const replyCount = `CASE WHEN p.kind = 'root' THEN coalesce((
	SELECT ordinal FROM posts WHERE thread_id = p.id AND kind <> 'root' ORDER BY id DESC LIMIT 1), 0) ELSE 0 END`

const recordQuery = `
	SELECT p.id, p.thread_id, p.kind, p.space, p.author_id, p.tags, p.created_at, p.fingerprint, p.supersedes,
		p.superseded_by, p.flags, p.confirmed, p.disputed, p.retracted, p.hidden_by_moderator, p.hidden_by_ban,
		p.restored, p.purged, p.in_review, p.bid_state, ` + replyCount + `, ` + taskColumns + `,
		coalesce(t.claim_key, 0), coalesce(t.outcome, ''), coalesce(t.result_key, 0), t.past_holders, t.released_by,
		CASE WHEN t.bids > 0 THEN ARRAY(SELECT id FROM posts WHERE thread_id = p.id AND bid_state IN ('open', 'awarded')) END
	FROM posts p LEFT JOIN tasks t USING (id) WHERE p.id = ANY ($1)`

func (l *loader) scanRecord(rows *sql.Rows, named bool) error {
	var r wire.Record
	var pastHolders, releasedBy, bids pq.Int64Array
	err := rows.Scan(slices.Concat(
		[]any{
			&r.ID, &r.Thread, &r.Kind, &r.Space, &r.Author, (*pq.StringArray)(&r.Tags), &r.CreatedAt, &r.Fingerprint, &r.Supersedes,
			&r.SupersededBy, &r.Flags, &r.Confirmed, &r.Disputed, &r.Retracted, &r.HiddenByModerator, &r.HiddenByBan,
			&r.Restored, &r.Purged, &r.InReview, &r.Bid, &r.Replies,
		},
		taskFields(&r.Task.TaskState),
		[]any{&r.Task.ClaimKey, &r.Task.Outcome, &r.Task.ResultKey, &pastHolders, &releasedBy, &bids},
	)...)
	r.Task.PastHolders, r.Task.ReleasedBy = pg.FromNumbers[wire.MemberID](pastHolders), pg.FromNumbers[wire.MemberID](releasedBy)
	l.ledger.LoadPost(r)
	l.needs.Members = append(l.needs.Members, r.Author, r.Task.Holder)
	l.needs.Posts = append(append(l.needs.Posts, r.Thread), pg.FromNumbers[wire.ID](bids)...)
	if named { // one step back is all that a rule takes, and the line can be thousands long
		l.needs.Posts = append(l.needs.Posts, r.Supersedes)
	}
	return err
}
