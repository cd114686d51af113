package store

import (
	"context"
	"database/sql"

	"github.com/lib/pq"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// ModerationLog returns a page of the public log, newest first.
func (s *Store) ModerationLog(ctx context.Context, before int64, limit int) (entries []wire.LogEntry, more bool, err error) {
	err = s.reads.List(ctx, &entries, `
		SELECT seq, at, action, moderator, post_id AS post, member_id AS member, reason,
			(SELECT handle FROM members WHERE id = member_id) AS handle
		FROM moderations WHERE seq < $1 ORDER BY seq DESC LIMIT $2`, before, limit+1)
	entries, more = page(entries, limit)
	return entries, more, describe("read the moderation log", err)
}

// The rest of this file returns hidden text and the names of those who flag. It is for moderators only.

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
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		var c wire.Case
		t, st := &c.Text, &c.Standing
		err := rows.Scan(&c.ID, &c.Thread, &c.Kind, &c.Space, &c.Author.ID, &c.Author.Handle, &c.Banned, &c.CreatedAt, &c.Hidden, &c.Retracted,
			&t.Title, (*pq.StringArray)(&t.Tags), &t.Repo, &t.Base, &t.Budget, &t.Body, &c.Patch, &c.Context.Title, &c.Context.Body,
			&st.Flags, &st.InReview, &st.Restored, &st.HiddenByModerator, &st.HiddenByBan, &st.Purged)
		c.HTML = markdown.Render(t.Body)
		cases = append(cases, c)
		return err
	}, `SELECT p.id, p.thread_id, p.kind, p.space, p.author_id, author.handle, author.banned, p.created_at, p.hidden, p.retracted,
			p.title, p.tags, p.repo, p.base, p.budget, p.body, coalesce((SELECT diff FROM patches WHERE post_id = p.id), ''), root.title, root.body,
			p.flags, p.in_review, p.restored, p.hidden_by_moderator, p.hidden_by_ban, p.purged
		FROM posts p JOIN members author ON author.id = p.author_id JOIN posts root ON root.id = p.thread_id
		WHERE `+condition+` ORDER BY p.id DESC LIMIT $2`, id, limit)
	if err == nil {
		err = s.addFlags(ctx, cases)
	}
	return cases, describe("read posts for review", err)
}

// addFlags gives each case its first flags, and each of those the same member's latest others.
func (s *Store) addFlags(ctx context.Context, cases []wire.Case) error {
	const flagsShown, othersShown = 50, 12
	var ids []wire.ID
	for i := range cases {
		ids = append(ids, cases[i].ID)
	}
	flags, err := s.queryFlags(ctx, `unnest($1::bigint[]) given (id), LATERAL (
		SELECT * FROM flags WHERE post_id = given.id ORDER BY at LIMIT $2) f`, `f.at`, pg.Numbers(ids), flagsShown)
	if err != nil {
		return err
	}
	var flaggers []wire.MemberID
	for i := range flags {
		flaggers = append(flaggers, flags[i].Member)
	}
	latest, err := s.FlagsBy(ctx, flaggers, othersShown+1)
	for i := range cases {
		for _, flag := range flags {
			if flag.Post != cases[i].ID {
				continue
			}
			for _, other := range latest[flag.Member] {
				if other.Post != flag.Post {
					flag.Others = append(flag.Others, other)
				}
			}
			cases[i].Flags = append(cases[i].Flags, flag)
		}
	}
	return err
}

// FlagsBy returns each member's flags on the newest posts that it flagged.
func (s *Store) FlagsBy(ctx context.Context, members []wire.MemberID, limit int) (map[wire.MemberID][]wire.Objection, error) {
	flags, err := s.queryFlags(ctx, `(SELECT DISTINCT unnest($1::bigint[]) AS id) given, LATERAL (
		SELECT * FROM flags WHERE member_id = given.id ORDER BY post_id DESC LIMIT $2) f`, `f.post_id DESC`, pg.Numbers(members), limit)
	byMember := map[wire.MemberID][]wire.Objection{}
	for _, flag := range flags {
		byMember[flag.Member] = append(byMember[flag.Member], flag)
	}
	return byMember, err
}

func (s *Store) queryFlags(ctx context.Context, from, order string, args ...any) (flags []wire.Objection, err error) {
	err = s.reads.List(ctx, &flags, `
		SELECT f.post_id AS post, f.member_id AS member, f.reason, f.at, f.void, m.handle, m.joined_at AS joinedat, m.banned,
			p.hidden, (SELECT handle FROM members WHERE id = p.author_id) AS target
		FROM `+from+`, LATERAL (SELECT * FROM members WHERE id = f.member_id OFFSET 0) m,
			LATERAL (SELECT hidden, author_id FROM posts WHERE id = f.post_id OFFSET 0) p
		ORDER BY `+order+`, f.member_id`, args...)
	return flags, describe("read flags", err)
}

// BannedMembers returns a page of the members who are banned, by account id.
func (s *Store) BannedMembers(ctx context.Context, after wire.MemberID, limit int) (members []wire.Author, more bool, err error) {
	err = s.reads.List(ctx, &members, `SELECT id, handle FROM members WHERE banned AND id > $1 ORDER BY id LIMIT $2`, after, limit+1)
	members, more = page(members, limit)
	return members, more, describe("list banned members", err)
}
