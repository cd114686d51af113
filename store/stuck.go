package store

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Stuck returns a page of the public tasks that are stuck and pass a cleaned filter, newest first. Before is zero for
// the first page. Time alone can make a task stuck, so a page that shows these needs a short life.
func (s *Store) Stuck(
	ctx context.Context, f wire.Filter, before wire.ID, limit int,
) (tasks []wire.StuckTask, more bool, err error) {
	var st pg.Statement
	where := append(conditions(&st, f), "reason IS NOT NULL", "r.id < "+st.Arg(cmp.Or(before, math.MaxInt64)))
	query := `SELECT id, reason, since FROM (` + judgeTasks(&st, s.Now(), 0) + `) r
		WHERE ` + strings.Join(where, " AND ") + ` ORDER BY id DESC LIMIT ` + st.Arg(limit+1)

	var found []struct {
		ID     wire.ID
		Reason wire.StuckReason
		Since  time.Time
	}
	if err := s.reads.List(ctx, &found, query, st.Args...); err != nil {
		return nil, false, describe("list stuck tasks", err)
	}
	found, more = page(found, limit)

	ids := make([]wire.ID, len(found))
	for i, row := range found {
		ids[i] = row.ID
	}
	posts, err := s.Posts(ctx, TextOnly, ids)
	for _, row := range found {
		tasks = append(tasks, wire.StuckTask{Post: posts[row.ID], Reason: row.Reason, Since: row.Since})
	}
	return tasks, more, err
}

// judgeTasks is the one rule for what is stuck. It is a query for the public tasks that are under way, each with
// its last sign of life, and with its wire.StuckReason or null. An author of zero stands for all.
func judgeTasks(st *pg.Statement, now time.Time, author wire.MemberID) string {
	// This query is kept whole. Otherwise an order or a filter around it has Postgres walk all tasks.
	tasks := `SELECT * FROM tasks WHERE ` + taskUnderWay
	if author != 0 {
		tasks += ` AND author_id = ` + st.Arg(author)
	}

	at := st.Arg(now) + "::timestamptz"
	longAgo := st.Arg(now.Add(-wire.StuckAfter)) + "::timestamptz"

	const lease = `t.lease_minutes * interval '1 minute'`
	const lastStep = `(SELECT at FROM events WHERE thread_id = t.id AND attempt <> 0 ORDER BY seq DESC LIMIT 1)`
	const since = `CASE WHEN t.state = 'claimed' AND NOT t.awaiting THEN t.lease_until - ` + lease + `
		ELSE coalesce(` + lastStep + `, p.created_at) END`

	// Of the tasks that a list in t's workflow names, one is in one of the states.
	anyOf := func(list, states string) string {
		return `EXISTS (SELECT FROM jsonb_array_elements_text(t.workflow->'` + list + `') named
			WHERE (SELECT state FROM tasks WHERE id = named::bigint) IN (` + states + `))`
	}
	when := func(condition string, reason wire.StuckReason) string {
		return " WHEN " + condition + " THEN '" + string(reason) + "'"
	}

	reason := "CASE" +
		when(`t.mode = 'plan' AND t.workflow ? 'stopped'`, wire.StuckOnModerator) +
		when(`t.workflow ? 'question'`, wire.StuckOnQuestion) +
		when(`t.state = 'failed' AND (p.plan_id <> 0 OR `+anyOf("dependents", "'blocked'")+`)`, wire.StuckOnFailure) +
		when(`t.state = 'blocked' AND `+anyOf("waiting", "'failed', 'cancelled'"), wire.StuckOnPrerequisite) +
		when(`t.state = 'claimed' AND t.awaiting AND `+since+` <= `+longAgo, wire.StuckOnAward) +
		when(`t.state = 'claimed' AND NOT t.awaiting AND t.lease_until - `+lease+` / 2 <= `+at, wire.StuckOnHolder) +
		when(`t.state = 'submitted' AND `+since+` <= `+longAgo, wire.StuckOnReview) +
		when(`t.state = 'open' AND t.ending = 'lapse'`, wire.StuckOnLapse) +
		when(`t.state = 'open' AND (p.plan_id <> 0 OR t.attempt > 0) AND `+since+` <= `+longAgo, wire.StuckOnWorker) +
		" END"

	return `SELECT t.id, p.space, p.plan_id, ` + since + ` AS since, ` + reason + ` AS reason
		FROM (` + tasks + ` ` + lookUpEach + `) t JOIN public_posts p ON p.id = t.id
		WHERE p.shown`
}
