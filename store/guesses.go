package store

import (
	"strings"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// guesses are what a batch took for granted in order to spare a query, since it is nearly always so. The statement
// that saves the batch checks them, and saves nothing if one is wrong.
type guesses struct {
	newCalls []wire.Digest // no post was written by one of these calls
	oldUses  []wire.Use    // none of these is inside its limit's window
	now      time.Time
}

// condition is true of log_head if it has the stamp and the guesses were right.
func (g *guesses) condition(st *pg.Statement, stamp int64) string {
	conditions := []string{"stamp = " + st.Arg(stamp)}

	if len(g.newCalls) > 0 {
		calls := st.Arg(pg.Numbers(g.newCalls))
		conditions = append(conditions, `NOT EXISTS (SELECT FROM posts WHERE `+writtenBy(calls)+`)`)
	}

	if len(g.oldUses) > 0 {
		uses := pg.RowsOf(g.oldUses, "subject bigint, name text, number bigint", func(u wire.Use) []any {
			return []any{u.Subject, u.Limit, u.Number}
		})
		conditions = append(conditions, `NOT EXISTS (
			SELECT FROM `+st.Table(uses)+` JOIN uses USING (subject, name, number)
			WHERE uses.at > `+st.Arg(g.now.Add(-wire.LimitWindow))+`)`)
	}
	return strings.Join(conditions, " AND ")
}
