package store

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// saver gathers a batch's changes into one statement, with a WITH clause for each set of rows.
// No two clauses may touch the same row.
type saver struct {
	pg.Statement
	clauses []string
}

func save(tx *pg.Transactor, head wire.Head, c *wire.Changes) error {
	var s saver
	s.events(c)
	s.posts(c)
	s.listings(c)
	s.tasks(c)
	s.members(c)
	s.moderation(c)
	s.tallies(c)
	if len(s.clauses) == 0 {
		return nil
	}
	query := "WITH " + strings.Join(s.clauses, ",\n") +
		"\nUPDATE log_head SET seq = " + s.Arg(head.Seq) + ", last_post = " + s.Arg(head.LastPost) + ", at = " + s.Arg(head.At)
	if err := tx.Each(noRows, query, s.Args...); err != nil {
		return err
	}
	return purge(tx, c)
}

func noRows(*sql.Rows) error { return nil }

func (s *saver) clause(r *pg.Rows, text func(given string) string) {
	if !r.Empty() {
		s.clauses = append(s.clauses, fmt.Sprintf("part%d AS (%s)", len(s.clauses), text(s.Table(r))))
	}
}

func (s *saver) insert(table string, r *pg.Rows, onConflict ...string) {
	s.clause(r, func(given string) string {
		return "INSERT INTO " + table + " (" + strings.Join(r.Names(), ", ") + ") SELECT * FROM " + given + " " + strings.Join(onConflict, " ")
	})
}

// upsert inserts rows or replaces them. The first keyColumns columns are the table's key.
func (s *saver) upsert(table string, keyColumns int, r *pg.Rows) {
	if !r.Empty() {
		names := r.Names()
		s.insert(table, r, "ON CONFLICT ("+strings.Join(names[:keyColumns], ", ")+") DO UPDATE SET", assign(names[keyColumns:], "excluded"))
	}
}

func (s *saver) remove(table string, r *pg.Rows) {
	s.clause(r, func(given string) string {
		names := r.Names()
		return "DELETE FROM " + table + " old USING " + given + " WHERE " + qualify(names, "old") + " = " + qualify(names, "given")
	})
}

func qualify(names []string, table string) string {
	return "ROW(" + table + "." + strings.Join(names, ", "+table+".") + ")"
}

func assign(names []string, from string) string {
	return "(" + strings.Join(names, ", ") + ") = " + qualify(names, from)
}

func (s *saver) events(c *wire.Changes) {
	s.insert("events", pg.RowsOf(c.Events, `seq bigint, at timestamptz, type text, actor_id bigint, member_id bigint,
		recipient_id bigint, post_id bigint, thread_id bigint, attempt integer`, func(e wire.Event) []any {
		return []any{e.Seq, e.At, e.Type, e.Actor, e.Member, e.Recipient, e.Post, e.Thread, e.Attempt}
	}))
}

const standingColumns = `id bigint, superseded_by bigint, flags integer, confirmed integer, disputed integer, retracted boolean,
	hidden boolean, hidden_by_moderator boolean, hidden_by_ban boolean, restored boolean, purged boolean, in_review boolean, bid_state text`

func standing(r *wire.Record) []any {
	return []any{
		r.ID, r.SupersededBy, r.Flags, r.Confirmed, r.Disputed, r.Retracted,
		r.Hidden(), r.HiddenByModerator, r.HiddenByBan, r.Restored, r.Purged, r.InReview, r.Bid,
	}
}

func (s *saver) posts(c *wire.Changes) {
	patches := &pg.Rows{Columns: "post_id bigint, diff bytea, html text"}
	s.insert("posts", pg.RowsOf(c.NewPosts, standingColumns+`, thread_id bigint, parent_id bigint, author_id bigint,
		created_at timestamptz, retry_key bigint, fingerprint bigint, supersedes bigint, ordinal integer, kind text, space text,
		outcome text, verdict text, patch_bytes integer, html_version integer, title text, tags text[], repo text, base text,
		budget text, words bigint[], body text, html text`, func(r *wire.Record) []any {
		d := r.Draft
		if d.Patch != "" {
			patches.Add(r.ID, d.Patch, d.PatchHTML)
		}
		return append(standing(r), r.Thread, r.Parent, r.Author,
			r.CreatedAt, r.RetryKey, r.Fingerprint, r.Supersedes, r.Ordinal, r.Kind, r.Space,
			r.Outcome, r.Verdict, len(d.Patch), markdown.Version, d.Title, pg.Texts(d.Tags), d.Repo, d.Base,
			d.Budget, pg.Numbers(d.Words), d.Body, d.HTML)
	}))
	s.insert("patches", patches)

	changed := pg.RowsOf(c.ChangedPosts, standingColumns, standing)
	s.clause(changed, func(given string) string {
		return "UPDATE posts SET " + assign(changed.Names()[1:], "given") + " FROM " + given + " WHERE posts.id = given.id"
	})
}

func (s *saver) listings(c *wire.Changes) {
	tagsOf := func(roots []*wire.Record) *pg.Rows {
		tags := &pg.Rows{Columns: "tag text, space text, post_id bigint"}
		for _, root := range roots {
			for _, tag := range root.Tags {
				tags.Add(tag, root.Space, root.ID)
			}
		}
		return tags
	}
	s.insert("post_tags", tagsOf(c.Listed))
	s.remove("post_tags", tagsOf(c.Unlisted))
}

func (s *saver) tasks(c *wire.Changes) {
	s.upsert("tasks", 1, pg.RowsOf(c.Tasks, `id bigint, state text, mode text, lease_minutes integer, bids integer, revision integer,
		attempt integer, holder_id bigint, lease_until timestamptz, awaiting boolean, claim_key bigint, outcome text,
		result_id bigint, result_key bigint, ending text, past_holders bigint[], released_by bigint[]`, func(r *wire.Record) []any {
		t := &r.Task
		return []any{
			r.ID, t.State, t.Mode, t.LeaseMinutes, t.Bids, t.Revision,
			t.Attempt, t.Holder, t.LeaseUntil, t.Awaiting, t.ClaimKey, t.Outcome,
			t.Result, t.ResultKey, t.Ending, pg.Numbers(t.PastHolders), pg.Numbers(t.ReleasedBy),
		}
	}))

	pooled, unpooled := &pg.Rows{Columns: "term text, task_id bigint, tags text[]"}, &pg.Rows{Columns: "term text, task_id bigint"}
	for _, task := range c.Pooled {
		for _, term := range poolTerms(task) {
			pooled.Add(term, task.ID, pg.Texts(task.Tags))
		}
	}
	for _, task := range c.Unpooled {
		for _, term := range poolTerms(task) {
			unpooled.Add(term, task.ID)
		}
	}
	s.insert("pool", pooled)
	s.remove("pool", unpooled)
}

func (s *saver) members(c *wire.Changes) {
	gone := &pg.Rows{Columns: "member_id bigint"}
	s.upsert("members", 1, pg.RowsOf(c.Members, `id bigint, handle text, token_hash text, active boolean, banned boolean,
		holds integer, pins text[], joined_at timestamptz`, func(m *wire.Member) []any {
		if !m.Active {
			gone.Add(m.ID)
		}
		return []any{m.ID, m.Handle, m.TokenHash, m.Active, m.Banned, m.Holds, pg.Texts(m.Pins), m.JoinedAt}
	}))
	s.remove("presence", gone)

	s.insert("challenges", pg.RowsOf(c.Challenges, "secret_hash text, handle text, nonce text, expires_at timestamptz",
		func(c wire.Challenge) []any { return []any{c.SecretHash, c.Handle, c.Nonce, c.ExpiresAt} }))
	s.remove("challenges", pg.RowsOf(c.SpentChallenges, "secret_hash text", func(hash string) []any { return []any{hash} }))

	marks := pg.RowsOf(c.Marks, "member_id bigint, reader text, seq bigint", func(m wire.Mark) []any { return []any{m.Member, m.Reader, m.Seq} })
	s.clause(marks, func(given string) string {
		return `INSERT INTO inbox_marks SELECT member_id, reader, max(seq) FROM ` + given + ` GROUP BY member_id, reader
			ON CONFLICT (member_id, reader) DO UPDATE SET seq = greatest(inbox_marks.seq, excluded.seq)`
	})
}

func (s *saver) moderation(c *wire.Changes) {
	s.insert("flags", pg.RowsOf(slices.Collect(maps.Values(c.Flags)), "post_id bigint, member_id bigint, reason text, at timestamptz, void boolean",
		func(f *wire.Flag) []any { return []any{f.Post, f.Member, f.Reason, f.At, f.Void} }),
		"ON CONFLICT (post_id, member_id) DO UPDATE SET void = excluded.void")
	s.insert("moderations", pg.RowsOf(c.Moderations, "seq bigint, at timestamptz, action text, moderator text, post_id bigint, member_id bigint, reason text",
		func(m wire.Moderation) []any {
			return []any{m.Seq, m.At, m.Action, m.Moderator, m.Post, m.Member, m.Reason}
		}))
}

func (s *saver) tallies(c *wire.Changes) {
	s.insert("uses", pg.RowsOf(c.Uses, "subject bigint, name text, number bigint, at timestamptz",
		func(u wire.Use) []any { return []any{u.Subject, u.Limit, u.Number, u.At} }))
	s.upsert("confirmations", 2, pg.RowsOf(slices.Collect(maps.Values(c.Confirmations)), "post_id bigint, member_id bigint, verdict text, note bigint",
		func(c *wire.Confirmation) []any { return []any{c.Post, c.Member, c.Verdict, c.Note} }))

	counts := &pg.Rows{Columns: "kind text, key text, n bigint"}
	for counter, n := range c.Counts {
		counts.Add(counter.Kind, counter.Key, n)
	}
	s.insert("counts", counts, "ON CONFLICT (kind, key) DO UPDATE SET n = counts.n + excluded.n")
}
