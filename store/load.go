package store

import (
	"database/sql"
	"sync"
	"time"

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
	memory   *memory // nil under the lock
	guesses  *guesses

	// Posts that a rule may change or look at, but whose own neighbours it leaves alone.
	neighbours []wire.ID
}

func (l *loader) load() error {
	steps := []func() error{
		// These add to the posts that are needed.
		l.retries, l.patterns, l.claimKeys, l.commitments, l.flags, l.ancestors,
		// The posts add to the members.
		l.posts, l.members,
		l.readings, l.confirmations, l.challenges, l.moderations, l.statuses,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// query runs a statement about the given rows, unless there are none.
func (l *loader) query(given *pg.Rows, scan pg.Scan, text func(given string) string) error {
	if given.Empty() {
		return nil
	}

	var st pg.Statement
	query := text(st.Table(given))
	return l.tx.Each(scan, query, st.Args...)
}

// byIDs runs a statement whose $1 is a list of ids, unless there are none.
func byIDs[T ~int64](l *loader, ids []T, scan pg.Scan, query string) error {
	if len(ids) == 0 {
		return nil
	}
	return l.tx.Each(scan, query, pg.Numbers(ids))
}

func voteRows(votes []wire.Vote) *pg.Rows {
	return pg.RowsOf(votes, "post_id bigint, member_id bigint", func(v wire.Vote) []any {
		return []any{v.Post, v.Member}
	})
}

func selectFlags() string { return `SELECT ` + flagColumns(new(wire.Flag)).Select("flags") }

func (l *loader) flags() error {
	return l.query(voteRows(l.needs.Flags), l.scanFlag, func(given string) string {
		return selectFlags() + ` FROM ` + given + ` JOIN flags USING (post_id, member_id)`
	})
}

func (l *loader) scanFlag(rows *sql.Rows) error {
	var flag wire.Flag
	err := rows.Scan(flagColumns(&flag).Fields()...)
	l.ledger.Flags[flag.Vote] = &flag
	l.needs.Posts = append(l.needs.Posts, flag.Post)
	return err
}

func (l *loader) confirmations() error {
	scan := func(rows *sql.Rows) error {
		var c wire.Confirmation
		err := rows.Scan(confirmationColumns(&c).Fields()...)
		l.ledger.Confirmations[c.Vote] = &c
		return err
	}
	return l.query(voteRows(l.needs.Confirmations), scan, func(given string) string {
		return `SELECT ` + confirmationColumns(new(wire.Confirmation)).Select("c") + `
			FROM ` + given + ` JOIN confirmations c USING (post_id, member_id)`
	})
}

func (l *loader) challenges() error {
	if len(l.needs.Challenges) == 0 {
		return nil
	}

	scan := func(rows *sql.Rows) error {
		var c wire.Challenge
		err := rows.Scan(challengeColumns(&c).Fields()...)
		l.ledger.Challenges[c.SecretHash] = c
		return err
	}
	return l.tx.Each(scan, `SELECT `+challengeColumns(new(wire.Challenge)).Select("c")+`
		FROM challenges c WHERE secret_hash = ANY ($1)`, pg.Texts(l.needs.Challenges))
}

func (l *loader) moderations() error {
	if len(l.needs.Moderations) == 0 {
		return nil
	}

	scan := func(rows *sql.Rows) error {
		var m wire.Moderation
		err := rows.Scan(moderationColumns(&m).Fields()...)
		l.ledger.Moderations[m.Seq] = &m
		return err
	}
	return l.tx.Each(scan, `SELECT `+moderationColumns(new(wire.Moderation)).Select("m")+`
		FROM moderations m WHERE seq = ANY ($1)`, pg.Numbers(l.needs.Moderations))
}

func (l *loader) statuses() error {
	scan := func(rows *sql.Rows) error {
		var member wire.MemberID
		err := rows.Scan(&member)
		l.ledger.HasStatus[member] = true
		return err
	}
	return byIDs(l, l.needs.Statuses, scan,
		`SELECT member_id FROM presence WHERE member_id = ANY ($1) AND status <> ''`)
}

// memberAndToken selects a member m, and its token c if the row has one.
var memberAndToken = sync.OnceValue(func() string {
	return memberColumns(new(wire.Member)).Select("m") + `, ` + tokenColumns(new(wire.Token)).SelectOrZero("c")
})

// members loads the members that are needed, and their tokens in the same query. A name that is
// needed for one member brings the like-named tokens of the others too, which does no harm.
func (l *loader) members() error {
	members := l.needs.Members
	if l.memory != nil {
		members = l.memory.recallMembers(l.ledger, l.needs)
	}
	if len(members)+len(l.needs.Handles) == 0 {
		return nil
	}

	var names []string
	for _, holder := range l.needs.Tokens {
		names = append(names, holder.Agent)
	}
	st := pg.Statement{Args: []any{pg.Numbers(members), pg.Texts(names), pg.Numbers(l.needs.AllTokens)}}
	query := `SELECT ` + memberAndToken() + ` FROM members m
		LEFT JOIN LATERAL (SELECT * FROM credentials WHERE member_id = m.id ` + lookUpEach + `) c
			ON c.agent = ANY ($2) OR m.id = ANY ($3)
		WHERE m.id = ANY ($1)`
	if len(l.needs.Handles) > 0 {
		handles := st.Arg(pg.Texts(l.needs.Handles))
		query += ` OR handle_key = ANY (` + handles + `) OR pins && ` + handles
	}
	return l.tx.Each(l.scanMember, query, st.Args...)
}

func (l *loader) scanMember(rows *sql.Rows) error {
	var member wire.Member
	var token wire.Token
	if err := rows.Scan(append(memberColumns(&member).Fields(), tokenColumns(&token).Fields()...)...); err != nil {
		return err
	}

	l.ledger.LoadMember(member)
	if token.Hash != "" {
		l.ledger.LoadToken(token)
	}
	return nil
}

// readings loads each meter's last use, and the earlier ones that could block this batch's.
func (l *loader) readings() error {
	limits := l.ledger.Policy.Limits
	wanted := map[wire.Meter]int{}
	for _, meter := range l.needs.Meters {
		if limits[meter.Limit] > 0 {
			wanted[meter]++
		}
	}

	meters := &pg.Rows{Columns: "subject bigint, name text, most bigint, wanted bigint"}
	for meter, n := range wanted {
		l.ledger.Readings[meter] = &wire.Reading{Times: map[int64]time.Time{}}
		if !l.recallReading(meter, n) {
			meters.Add(meter.Subject, meter.Limit, limits[meter.Limit], n)
		}
	}

	return l.query(meters, l.scanUse, func(given string) string {
		return `SELECT given.subject, given.name, last.number, coalesce(blocking.number, 0), blocking.at
			FROM ` + given + `
			CROSS JOIN LATERAL (
				SELECT number FROM uses WHERE subject = given.subject AND name = given.name
				ORDER BY number DESC LIMIT 1) last
			LEFT JOIN LATERAL (
				SELECT number, at FROM uses
				WHERE last.number + wanted > most AND subject = given.subject AND name = given.name
					AND number > last.number - most AND number <= last.number - most + wanted
				` + lookUpEach + `) blocking ON true`
	})
}

// recallReading takes a meter's last use from memory, and guesses that no earlier one blocks the wanted ones.
func (l *loader) recallReading(meter wire.Meter, wanted int) bool {
	if l.memory == nil {
		return false
	}
	last, known := l.memory.lastUse[meter]
	if !known {
		return false
	}

	l.ledger.Readings[meter].Last = last
	first := last + 1 - int64(l.ledger.Policy.Limits[meter.Limit])
	for number := max(first, 1); number < first+int64(wanted); number++ {
		l.guesses.oldUses = append(l.guesses.oldUses, wire.Use{Meter: meter, Number: number})
	}
	return true
}

func (l *loader) scanUse(rows *sql.Rows) error {
	var meter wire.Meter
	var last, number int64
	var at sql.NullTime
	if err := rows.Scan(&meter.Subject, &meter.Limit, &last, &number, &at); err != nil {
		return err
	}

	reading := l.ledger.Readings[meter]
	reading.Last = last
	reading.Times[number] = at.Time
	return nil
}
