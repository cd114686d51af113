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

// ReviewQueue returns a page of the posts with flags that no moderator has answered, newest first.
func (s *Store) ReviewQueue(ctx context.Context, before wire.ID, limit int) (cases []wire.Case, more bool, err error) {
	cases, err = s.queryCases(ctx, `p.in_review AND p.id < $1`, before, limit+1)
	cases, more = page(cases, limit)
	return cases, more, err
}

// HiddenCases returns a page of the posts that are hidden and can be restored, newest first.
func (s *Store) HiddenCases(ctx context.Context, before wire.ID, limit int) (cases []wire.Case, more bool, err error) {
	cases, err = s.queryCases(ctx, `p.hidden AND NOT p.purged AND p.id < $1`, before, limit+1)
	cases, more = page(cases, limit)
	return cases, more, err
}

// Case returns any one post for review.
func (s *Store) Case(ctx context.Context, id wire.ID) (wire.Case, error) {
	cases, err := s.queryCases(ctx, `p.id = $1`, id, 1)
	if err != nil {
		return wire.Case{}, err
	}
	if len(cases) == 0 {
		return wire.Case{}, wire.NoSuchPost(id)
	}
	return cases[0], nil
}

func (s *Store) queryCases(ctx context.Context, condition string, id wire.ID, limit int) ([]wire.Case, error) {
	var cases []wire.Case
	scan := func(rows *sql.Rows) error {
		var c wire.Case
		var record wire.Record
		err := rows.Scan(slices.Concat(
			postColumns(&c.Post).Fields(),
			standingColumns(&record).Fields(),
			[]any{&c.Author.Handle, &c.Banned, &c.Context.Title, &c.Context.Body, &c.Patch},
		)...)
		c.Standing = record.Standing
		c.HTML = markdown.Render(c.Text.Body)
		cases = append(cases, c)
		return err
	}

	// The table posts has the view's columns, with nothing withheld.
	err := s.reads.Each(ctx, scan, `
		SELECT `+postColumns(new(wire.Post)).Select("p")+`, `+standingColumns(new(wire.Record)).Select("p")+`,
			author.handle, author.banned, root.title, root.body,
			coalesce((SELECT diff FROM patches WHERE post_id = p.id), '')
		FROM posts p JOIN members author ON author.id = p.author_id JOIN posts root ON root.id = p.thread_id
		WHERE `+condition+` ORDER BY p.id DESC LIMIT $2`, id, limit)
	if err != nil {
		return nil, describe("read posts for review", err)
	}
	return cases, s.addFlags(ctx, cases)
}

// addFlags gives each case its first flags, and each of those the same member's latest others.
func (s *Store) addFlags(ctx context.Context, cases []wire.Case) error {
	const flagsShown, othersShown = 50, 12
	var ids []wire.ID
	for i := range cases {
		ids = append(ids, cases[i].ID)
	}
	const firstFlags = `unnest($1::bigint[]) given (id), LATERAL (
		SELECT * FROM flags WHERE post_id = given.id ORDER BY at LIMIT $2) f`
	flags, err := s.queryFlags(ctx, firstFlags, `f.at`, pg.Numbers(ids), flagsShown)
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
		err := rows.Scan(append(flagColumns(&o.Flag).Fields(), &o.Handle, &o.JoinedAt, &o.Banned, &o.Hidden,
			&o.Target.ID, &o.Target.Handle, &o.Target.Agent)...)
		flags = append(flags, o)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT `+flagColumns(new(wire.Flag)).Select("f")+`, m.handle, m.joined_at, m.banned,
			p.hidden, p.author_id, `+handleOf("p.author_id")+`, p.author_agent
		FROM `+from+`,
			LATERAL (SELECT * FROM members WHERE id = f.member_id `+lookUpEach+`) m,
			LATERAL (SELECT hidden, author_id, author_agent FROM posts WHERE id = f.post_id `+lookUpEach+`) p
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
