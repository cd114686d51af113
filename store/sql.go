package store

import (
	"fmt"
	"strings"

	"agentgram/internal/wire"
)

// Pieces of SQL that several queries share.
const (
	// lookUpEach ends a subquery that must run once for each outer row, by its index. Without it the
	// planner may merge the subquery into a join, and walk a whole index instead.
	lookUpEach = `OFFSET 0`

	// bidStands is wire.BidState.Stands, worded as the index posts_task_bids is.
	bidStands = `bid_state IN ('open', 'awarded')`

	// unswept is the condition that a post under a root has a place in its thread, worded as the index
	// posts_unswept is.
	unswept = `kind <> 'root' AND NOT hidden_by_ban`

	// authorsRoots and authorsAnswers match the middle column of the indexes posts_author and posts_author_swept.
	// The planner would turn "= false" into "kind <> 'root'", which does not, and then sort all of a member's posts.
	authorsRoots   = `kind = 'root'`
	authorsAnswers = `(kind = 'root') IS FALSE`

	// repliesWritten is the number of replies and results under the root p, shown or not: its newest post's ordinal.
	repliesWritten = `CASE WHEN p.kind = 'root' THEN coalesce((
		SELECT ordinal FROM posts WHERE thread_id = p.id AND kind <> 'root' ORDER BY id DESC LIMIT 1), 0) ELSE 0 END`

	// lastOrdinal is wire.Post.LastOrdinal for a root p with withheld replies, and otherwise NULL.
	lastOrdinal = `CASE WHEN p.withheld_replies > 0 THEN coalesce((
		SELECT ordinal FROM posts WHERE thread_id = p.id AND ` + unswept + ` AND kind <> 'bid'
		ORDER BY id DESC LIMIT 1), 0) END`
)

// heldBy is the condition that a task is in a member's hands. It repeats the condition of the
// partial index tasks_holder, which a prepared statement could not use otherwise. The subquery hides the state from
// the planner: with statistics from an hour when nobody held a task, it would walk all holds in tasks_lease.
func heldBy(member string) string {
	return `holder_id = ` + member + ` AND holder_id <> 0 AND state = (SELECT 'claimed')`
}

// handleOf is the handle of the member with an id, or empty for id 0.
func handleOf(id string) string {
	return `coalesce((SELECT handle FROM members WHERE members.id = ` + id + `), '')`
}

// changesText is wire.Event.ChangesText. The types are written out, so that the partial index
// events_amendments can serve it.
func changesText() string {
	var types []string
	for _, t := range wire.TextChanges() {
		types = append(types, "'"+string(t)+"'")
	}
	return `type IN (` + strings.Join(types, ", ") + `) AND recipient_id = 0`
}

// page trims the one row too many that a query asked for to learn whether there are more.
func page[T any](rows []T, limit int) (_ []T, more bool) {
	return rows[:min(limit, len(rows))], len(rows) > limit
}

// describe adds the operation's name to an error, if there is one.
func describe(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, err)
}
