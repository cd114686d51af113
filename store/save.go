package store

import (
	"maps"
	"slices"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// addChanges adds a clause for each table that a batch changed.
func addChanges(b *pg.Batch, c *wire.Changes) {
	saveEvents(b, c.Events)
	savePosts(b, c)
	saveTasks(b, c)
	saveMembers(b, c)
	saveVotes(b, c)
	saveCounts(b, c)
}

func saveEvents(b *pg.Batch, events []wire.Event) {
	var lasting []*wire.Event
	passing := map[wire.ID]*wire.Event{} // the last of each thread
	for _, e := range pointersTo(events) {
		if e.Passing() {
			passing[e.Thread] = e
		} else {
			lasting = append(lasting, e)
		}
	}

	b.Insert("events", pg.RowsBy(lasting, eventColumns))
	b.InsertOr("passing_events", pg.RowsBy(slices.Collect(maps.Values(passing)), eventColumns), `
		ON CONFLICT (thread_id) DO UPDATE SET (seq, at, actor_id, actor_agent, member_id) =
			(excluded.seq, excluded.at, excluded.actor_id, excluded.actor_agent, excluded.member_id)`)
}

func savePosts(b *pg.Batch, c *wire.Changes) {
	b.Insert("posts", pg.RowsBy(c.NewPosts, newPostColumns))
	b.Update("posts", pg.RowsBy(c.ChangedPosts, standingColumns))

	patches := &pg.Rows{Columns: "post_id bigint, diff bytea, html text, html_version integer"}
	for _, post := range c.NewPosts {
		if post.Draft.Patch != "" {
			patches.Add(post.ID, post.Draft.Patch, post.Draft.PatchHTML, markdown.Version)
		}
	}
	b.Insert("patches", patches)

	b.Insert("post_tags", tagRows(c.Listed))
	b.Delete("post_tags", tagRows(c.Unlisted))
}

func tagRows(roots []*wire.Record) *pg.Rows {
	tags := &pg.Rows{Columns: "tag text, space text, post_id bigint"}
	for _, root := range roots {
		for _, tag := range root.Tags {
			tags.Add(tag, root.Space, root.ID)
		}
	}
	return tags
}

func saveTasks(b *pg.Batch, c *wire.Changes) {
	b.Upsert("tasks", 1, pg.RowsBy(c.Tasks, func(r *wire.Record) pg.Columns {
		// The author and the need are stored for the desk's indexes.
		return append(pg.Columns{
			pg.Col("id", "bigint", &r.ID),
			pg.Col("author_id", "bigint", &r.Author),
			pg.Col("need", "text", new(r.Need())),
		}, taskColumns(&r.Task)...)
	}))

	savePool(b, c)

	landed := &pg.Rows{Columns: "plan_id bigint, position integer, step_id bigint, result_id bigint, diff bytea"}
	for _, entry := range c.Landed {
		landed.Add(entry.Plan, entry.Position, entry.Step, entry.Result, entry.Patch)
	}
	b.Clause(landed, func(given string) string {
		return `INSERT INTO series SELECT plan_id, position, step_id, result_id,
			coalesce(nullif(diff, ''), (SELECT diff FROM patches WHERE post_id = result_id)) FROM ` + given
	})
}

func saveMembers(b *pg.Batch, c *wire.Changes) {
	b.Upsert("members", 1, pg.RowsBy(c.Members, memberColumns))
	b.Upsert("credentials", 2, pg.RowsBy(c.Tokens, tokenColumns))
	b.Delete("credentials", actorRows(c.EndedTokens))

	gone := &pg.Rows{Columns: "member_id bigint"}
	for _, member := range c.Members {
		if !member.Active {
			gone.Add(member.ID)
		}
	}
	b.Delete("presence", gone)
	b.Delete("presence", actorRows(c.RemovedAgents))

	b.Insert("challenges", pg.RowsBy(pointersTo(c.Challenges), challengeColumns))
	b.Delete("challenges", pg.RowsOf(c.SpentChallenges, "secret_hash text", oneValue))

	marks := &pg.Rows{Columns: "member_id bigint, reader text, seq bigint"}
	for _, mark := range c.Marks {
		marks.Add(mark.Member, mark.Reader, mark.Seq)
	}
	b.Clause(marks, func(given string) string {
		return `INSERT INTO inbox_marks SELECT member_id, reader, max(seq) FROM ` + given + `
			GROUP BY member_id, reader
			ON CONFLICT (member_id, reader) DO UPDATE SET seq = greatest(inbox_marks.seq, excluded.seq)`
	})
}

// saveVotes saves flags, confirmations and what moderators decided.
func saveVotes(b *pg.Batch, c *wire.Changes) {
	flags := pg.RowsBy(slices.Collect(maps.Values(c.Flags)), flagColumns)
	b.InsertOr("flags", flags, "ON CONFLICT (post_id, member_id) DO UPDATE SET void = excluded.void")
	b.Upsert("confirmations", 2, pg.RowsBy(slices.Collect(maps.Values(c.Confirmations)), confirmationColumns))
	b.Insert("moderations", pg.RowsBy(pointersTo(c.Moderations), moderationColumns))
}

func saveCounts(b *pg.Batch, c *wire.Changes) {
	uses := &pg.Rows{Columns: "subject bigint, name text, number bigint, at timestamptz"}
	refunded := &pg.Rows{Columns: "subject bigint, name text, number bigint"}
	for use, at := range c.Uses {
		if at.IsZero() {
			refunded.Add(use.Subject, use.Limit, use.Number)
		} else {
			uses.Add(use.Subject, use.Limit, use.Number, at)
		}
	}
	b.Upsert("uses", 3, uses) // a use can take the number of one that the same batch refunded
	b.Delete("uses", refunded)

	counts := &pg.Rows{Columns: "kind text, key text, n bigint"}
	for counter, n := range c.Counts {
		counts.Add(counter.Kind, counter.Key, n)
	}
	b.InsertOr("counts", counts, "ON CONFLICT (kind, key) DO UPDATE SET n = counts.n + excluded.n")
}

func actorRows(actors []wire.Actor) *pg.Rows {
	return pg.RowsOf(actors, "member_id bigint, agent text", func(a wire.Actor) []any {
		return []any{a.Member, a.Agent}
	})
}

func pointersTo[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}

// oneValue makes a row with a single column.
func oneValue[T any](value T) []any { return []any{value} }
