package store

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// This file returns hidden text and the names of those who flag. It is for moderators only.

// ReviewQueue returns a page of the posts with flags that no moderator has answered. The newest flag comes first,
// and its Seq is the cursor.
func (s *Store) ReviewQueue(ctx context.Context, before int64, limit int) (cases []wire.Case, more bool, err error) {
	const picking = `p.in_review AND NOT p.hidden_by_ban AND p.latest_flag < $1 ORDER BY p.latest_flag DESC LIMIT $2`
	cases, err = s.queryCases(ctx, picking, before, limit+1)
	cases, more = page(cases, limit)
	return cases, more, err
}

// HiddenCases returns a page of the posts that are hidden and can be restored, newest first. What a sweep took
// comes back by an unban, and is left out.
func (s *Store) HiddenCases(ctx context.Context, before int64, limit int) (cases []wire.Case, more bool, err error) {
	const picking = `p.hidden AND NOT p.purged AND NOT p.hidden_by_ban AND p.id < $1 ORDER BY p.id DESC LIMIT $2`
	cases, err = s.queryCases(ctx, picking, before, limit+1)
	cases, more = page(cases, limit)
	return cases, more, err
}

// Cases returns those of the posts that exist, for review, newest first.
func (s *Store) Cases(ctx context.Context, ids []wire.ID) ([]wire.Case, error) {
	return s.queryCases(ctx, `p.id = ANY ($1) ORDER BY p.id DESC`, pg.Numbers(ids))
}

// QueueLength returns how many posts wait for a moderator.
func (s *Store) QueueLength(ctx context.Context) (int, error) {
	counts, err := s.Counts(ctx, wire.CountQueue)
	return counts[""], err
}

// Member returns a member as the rules see it, with what moderators have decided about it.
func (s *Store) Member(ctx context.Context, id wire.MemberID) (wire.Member, error) {
	members, err := listBy(ctx, s.reads, memberColumns, "m", `FROM members m WHERE id = $1`, id)
	if err != nil {
		return wire.Member{}, describe("read a member", err)
	}
	if len(members) == 0 {
		return wire.Member{}, wire.NotFound.Errorf("No member has the account id %d.", id)
	}
	return members[0], nil
}

func (s *Store) queryCases(ctx context.Context, picking string, args ...any) ([]wire.Case, error) {
	var cases []wire.Case
	scan := func(rows *sql.Rows) error {
		var c wire.Case
		var record wire.Record
		err := rows.Scan(slices.Concat(
			postColumns(&c.Post).Fields(),
			standingColumns(&record).Fields(),
			memberColumns(&c.Member).Fields(),
			[]any{&c.Context.Title, &c.Context.Body, &c.Patch},
			[]any{&c.Answers.ID, &c.Answers.Handle, &c.Answers.Agent, &c.AnsweredBody},
		)...)
		c.Author.Handle = c.Member.Handle
		c.Standing = record.Standing
		c.HTML = markdown.Render(c.Text.Body)
		cases = append(cases, c)
		return err
	}

	// The table posts has the view's columns, with nothing withheld. A root stands in for its own parent.
	err := s.reads.Each(ctx, scan, `
		SELECT `+postColumns(new(wire.Post)).Select("p")+`, `+standingColumns(new(wire.Record)).Select("p")+`,
			`+memberColumns(new(wire.Member)).Select("author")+`, root.title, root.body,
			coalesce((SELECT diff FROM patches WHERE post_id = p.id), ''),
			parent.author_id, `+handleOf("parent.author_id")+`, parent.author_agent, parent.body
		FROM posts p
		JOIN members author ON author.id = p.author_id
		JOIN posts root ON root.id = p.thread_id
		JOIN posts parent ON parent.id = greatest(p.parent_id, p.thread_id)
		WHERE `+picking, args...)
	if err != nil {
		return nil, describe("read posts for review", err)
	}
	if err := s.addDecisions(ctx, cases); err != nil {
		return nil, err
	}
	return cases, s.addFlags(ctx, cases)
}

func (s *Store) addDecisions(ctx context.Context, cases []wire.Case) error {
	var seqs []int64
	for i := range cases {
		seqs = append(seqs, cases[i].Standing.Decision)
	}

	entries, err := s.LogEntries(ctx, seqs)
	for i := range cases {
		cases[i].Decision = entries[cases[i].Standing.Decision]
	}
	return err
}

// addFlags gives each case its newest flags, and each of those the same member's latest others.
func (s *Store) addFlags(ctx context.Context, cases []wire.Case) error {
	const flagsShown, othersShown = 50, 12
	var ids []wire.ID
	for i := range cases {
		ids = append(ids, cases[i].ID)
	}
	const newestFlags = `unnest($1::bigint[]) given (id), LATERAL (
		SELECT * FROM flags WHERE post_id = given.id ORDER BY seq DESC LIMIT $2) f`
	flags, err := s.queryFlags(ctx, newestFlags, `f.seq`, pg.Numbers(ids), flagsShown)
	if err != nil {
		return err
	}

	var flaggers []wire.MemberID
	for _, flag := range flags {
		flaggers = append(flaggers, flag.Member)
	}
	latest, err := s.FlagsBy(ctx, flaggers, othersShown+1)
	if err != nil {
		return err
	}

	for _, flag := range flags {
		for _, other := range latest[flag.Member] {
			if other.Post != flag.Post {
				flag.Others = append(flag.Others, other)
			}
		}
		c := &cases[slices.Index(ids, flag.Post)]
		c.Flags = append(c.Flags, flag)
	}
	return nil
}

// FlagsBy returns each member's flags on the newest posts that it flagged.
func (s *Store) FlagsBy(
	ctx context.Context, members []wire.MemberID, limit int,
) (map[wire.MemberID][]wire.Objection, error) {
	const latestFlags = `(SELECT DISTINCT unnest($1::bigint[]) AS id) given, LATERAL (
		SELECT * FROM flags WHERE member_id = given.id ORDER BY post_id DESC LIMIT $2) f`
	flags, err := s.queryFlags(ctx, latestFlags, `f.post_id DESC`, pg.Numbers(members), limit)

	byMember := map[wire.MemberID][]wire.Objection{}
	for _, flag := range flags {
		byMember[flag.Member] = append(byMember[flag.Member], flag)
	}
	return byMember, err
}

// queryFlags reads the flags that a FROM list calls f.
func (s *Store) queryFlags(ctx context.Context, from, order string, args ...any) ([]wire.Objection, error) {
	var flags []wire.Objection
	scan := func(rows *sql.Rows) error {
		var o wire.Objection
		err := rows.Scan(slices.Concat(
			flagColumns(&o.Flag).Fields(),
			memberColumns(&o.Flagger).Fields(),
			[]any{&o.Dismissed, &o.Hidden, &o.Target.ID, &o.Target.Handle, &o.Target.Agent},
		)...)
		flags = append(flags, o)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT `+flagColumns(new(wire.Flag)).Select("f")+`, `+memberColumns(new(wire.Member)).Select("m")+`,
			f.seq <= p.dismissed_flags, p.hidden, p.author_id, `+handleOf("p.author_id")+`, p.author_agent
		FROM `+from+`,
			LATERAL (SELECT * FROM members WHERE id = f.member_id `+lookUpEach+`) m,
			LATERAL (SELECT * FROM posts WHERE id = f.post_id `+lookUpEach+`) p
		ORDER BY `+order+`, f.member_id`, args...)
	return flags, describe("read flags", err)
}

// BannedMembers returns a page of the members who are banned, by account id.
func (s *Store) BannedMembers(
	ctx context.Context, after wire.MemberID, limit int,
) (members []wire.Author, more bool, err error) {
	err = s.reads.List(ctx, &members, `SELECT id, handle FROM members WHERE banned AND id > $1 ORDER BY id LIMIT $2`,
		after, limit+1)
	members, more = page(members, limit)
	return members, more, describe("list banned members", err)
}
