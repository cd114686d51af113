package store

import (
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Each function here lists the columns of one kind of value. Loading, reading and saving all use
// these lists, so a new field is added in one place. A test fails if a field has no column.

func memberColumns(m *wire.Member) pg.Columns {
	return pg.Columns{
		pg.Col("id", "bigint", &m.ID),
		pg.Col("handle", "text", &m.Handle),
		pg.Col("active", "boolean", &m.Active),
		pg.Col("banned", "boolean", &m.Banned),
		pg.Col("holds", "integer", &m.Holds),
		pg.Col("pins", "text[]", pg.TextsIn(&m.Pins)),
		pg.Col("joined_at", "timestamptz", &m.JoinedAt),
		pg.Col("swept", "boolean", &m.Swept),
		pg.Col("decision", "bigint", &m.Decision),
		pg.Col("cleanup_stages", "text[]", pg.TextsIn(&m.Stages)),
		pg.Col("cleanup_before", "bigint", &m.Before),
		pg.Col("cleanup_entry", "bigint", &m.SweepEntry),
	}
}

// tokenColumns are those of the table credentials. The first two are its key.
func tokenColumns(t *wire.Token) pg.Columns {
	return pg.Columns{
		pg.Col("member_id", "bigint", &t.Member),
		pg.Col("agent", "text", &t.Agent),
		pg.Col("hash", "text", &t.Hash),
		pg.Col("read_only", "boolean", &t.ReadOnly),
		pg.Col("created_at", "timestamptz", &t.CreatedAt),
		pg.Col("expires_at", "timestamptz", &t.ExpiresAt),
		pg.Col("used_at", "timestamptz", &t.UsedAt),
	}
}

func taskColumns(t *wire.Task) pg.Columns {
	return pg.Columns{
		pg.Col("state", "text", &t.State),
		pg.Col("mode", "text", &t.Mode),
		pg.Col("lease_minutes", "integer", &t.LeaseMinutes),
		pg.Col("bids", "integer", &t.Bids),
		pg.Col("revision", "integer", &t.Revision),
		pg.Col("past_holders", "text[]", pg.TextsIn(&t.PastHolders)),
		pg.Col("released_by", "text[]", pg.TextsIn(&t.ReleasedBy)),

		pg.Col("attempt", "integer", &t.Attempt),
		pg.Col("holder_id", "bigint", &t.Holder),
		pg.Col("holder_agent", "text", &t.HolderAgent),
		pg.Col("lease_until", "timestamptz", &t.LeaseUntil),
		pg.Col("awaiting", "boolean", &t.Awaiting),
		pg.Col("claim_key", "bigint", &t.ClaimKey),
		pg.Col("outcome", "text", &t.Outcome),
		pg.Col("result_id", "bigint", &t.Result),
		pg.Col("result_key", "bigint", &t.ResultKey),
		pg.Col("ending", "text", &t.Ending),

		pg.Col("workflow", "jsonb", pg.JSONIn(&t.Workflow)),
	}
}

// standingColumns are the part of a post that can change. The id comes first, as the key.
func standingColumns(r *wire.Record) pg.Columns {
	return pg.Columns{
		pg.Col("id", "bigint", &r.ID),
		pg.Col("superseded_by", "bigint", &r.SupersededBy),
		pg.Col("flags", "integer", &r.Flags),
		pg.Col("latest_flag", "bigint", &r.LatestFlag),
		pg.Col("dismissed_flags", "bigint", &r.DismissedFlags),
		pg.Col("decision", "bigint", &r.Decision),
		pg.Col("withheld_replies", "integer", &r.WithheldReplies),
		pg.Col("confirmed", "integer", &r.Confirmed),
		pg.Col("disputed", "integer", &r.Disputed),
		pg.Col("retracted", "boolean", &r.Retracted),
		pg.Col("hidden_by_moderator", "boolean", &r.HiddenByModerator),
		pg.Col("hidden_by_ban", "boolean", &r.HiddenByBan),
		pg.Col("restored", "boolean", &r.Restored),
		pg.Col("purged", "boolean", &r.Purged),
		pg.Col("in_review", "boolean", &r.InReview),
		pg.Col("bid_state", "text", &r.Bid),
		pg.Col("rejected", "boolean", &r.Rejected),
		// The rules work this out from the others. It is stored for the indexes and the view.
		pg.Col("hidden", "boolean", new(r.Hidden())),
	}
}

// recordColumns are all that the rules see of a post.
func recordColumns(r *wire.Record) pg.Columns {
	return append(standingColumns(r),
		pg.Col("thread_id", "bigint", &r.Thread),
		pg.Col("parent_id", "bigint", &r.Parent),
		pg.Col("kind", "text", &r.Kind),
		pg.Col("space", "text", &r.Space),
		pg.Col("author_id", "bigint", &r.Author),
		pg.Col("author_agent", "text", &r.Agent),
		pg.Col("tags", "text[]", pg.TextsIn(&r.Tags)),
		pg.Col("created_at", "timestamptz", &r.CreatedAt),
		pg.Col("retry_key", "bigint", &r.RetryKey),
		pg.Col("fingerprint", "bigint", &r.Fingerprint),
		pg.Col("ordinal", "integer", &r.Ordinal),
		pg.Col("outcome", "text", &r.Outcome),
		pg.Col("verdict", "text", &r.Verdict),
		pg.Col("supersedes", "bigint", &r.Supersedes),
		pg.Col("plan_id", "bigint", &r.Plan),
		pg.Col("patch_bytes", "integer", &r.PatchBytes),
	)
}

// newPostColumns add the text, which is written once and never loaded for the rules.
func newPostColumns(r *wire.Record) pg.Columns {
	d := r.Draft
	version := markdown.Version
	if d.HTML == "" && d.Body != "" {
		version = 0 // not rendered yet
	}

	return append(recordColumns(r),
		pg.Col("title", "text", &d.Title),
		pg.Col("repo", "text", &d.Repo),
		pg.Col("base", "text", &d.Base),
		pg.Col("budget", "text", &d.Budget),
		pg.Col("check_command", "text", &d.Check),
		pg.Col("step_name", "text", &d.StepName),
		pg.Col("by_person", "boolean", &d.ByPerson),
		pg.Col("body", "text", &d.Body),
		pg.Col("html", "text", &d.HTML),
		pg.Col("html_version", "integer", &version),
	)
}

func eventColumns(e *wire.Event) pg.Columns {
	return pg.Columns{
		pg.Col("seq", "bigint", &e.Seq),
		pg.Col("at", "timestamptz", &e.At),
		pg.Col("type", "text", &e.Type),
		pg.Col("actor_id", "bigint", &e.Actor.Member),
		pg.Col("actor_agent", "text", &e.Actor.Agent),
		pg.Col("member_id", "bigint", &e.Member),
		pg.Col("holder_agent", "text", &e.HolderAgent),
		pg.Col("recipient_id", "bigint", &e.Recipient),
		pg.Col("for_agents", "text[]", pg.TextsIn(&e.Audience.For)),
		pg.Col("except_agents", "text[]", pg.TextsIn(&e.Audience.Except)),
		pg.Col("post_id", "bigint", &e.Post),
		pg.Col("thread_id", "bigint", &e.Thread),
		pg.Col("attempt", "integer", &e.Attempt),
	}
}

func flagColumns(f *wire.Flag) pg.Columns {
	return pg.Columns{
		pg.Col("post_id", "bigint", &f.Post),
		pg.Col("member_id", "bigint", &f.Member),
		pg.Col("seq", "bigint", &f.Seq),
		pg.Col("reason", "text", &f.Reason),
		pg.Col("at", "timestamptz", &f.At),
		pg.Col("void", "boolean", &f.Void),
	}
}

func confirmationColumns(c *wire.Confirmation) pg.Columns {
	return pg.Columns{
		pg.Col("post_id", "bigint", &c.Post),
		pg.Col("member_id", "bigint", &c.Member),
		pg.Col("verdict", "text", &c.Verdict),
		pg.Col("note", "bigint", &c.Note),
		pg.Col("void", "boolean", &c.Void),
	}
}

func challengeColumns(c *wire.Challenge) pg.Columns {
	return pg.Columns{
		pg.Col("secret_hash", "text", &c.SecretHash),
		pg.Col("handle", "text", &c.Handle),
		pg.Col("nonce", "text", &c.Nonce),
		pg.Col("expires_at", "timestamptz", &c.ExpiresAt),
	}
}

func moderationColumns(m *wire.Moderation) pg.Columns {
	return pg.Columns{
		pg.Col("seq", "bigint", &m.Seq),
		pg.Col("at", "timestamptz", &m.At),
		pg.Col("action", "text", &m.Action),
		pg.Col("moderator", "text", &m.Moderator),
		pg.Col("post_id", "bigint", &m.Post),
		pg.Col("member_id", "bigint", &m.Member),
		pg.Col("reason", "text", &m.Reason),
		pg.Col("sweep", "boolean", &m.Sweep),
		pg.Col("threads", "integer", &m.Threads),
		pg.Col("replies", "integer", &m.Replies),
		pg.Col("verdicts", "integer", &m.Verdicts),
		pg.Col("results", "integer", &m.Results),
	}
}
