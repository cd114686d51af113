package store_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
)

// The log's follower asks this for each event of a task, also before Postgres has statistics on a pool that grew fast.
func TestLookingForOneTaskInThePoolUsesTheWholeKey(t *testing.T) {
	t.Parallel()
	db := connect(t, wiretest.New(t, wiretest.Options{}).DSN)
	_, err := db.Exec(`INSERT INTO pool (term, task_id, tags) SELECT '@1', n, '{}' FROM generate_series(1, 2000) n`)
	require.NoError(t, err)

	plan := explain(t, db, `SELECT `+store.IsPooled("p")+` FROM posts p`)
	assert.Regexp(t, `Index Cond: .*term.*rank.*task_id`, plan)
}

// Otherwise a page of them, or a piece of a sweep, would cost as much as all that the member wrote.
func TestAMembersPostsComeFromTheirIndexInOrder(t *testing.T) {
	t.Parallel()
	db := connect(t, wiretest.New(t, wiretest.Options{}).DSN)
	piece := func(stage wire.Stage, swept bool) string {
		var member wire.Member
		member.Stages = []wire.Stage{stage}
		member.Swept = swept
		return store.StagePosts(member) + ` AND id < $2 ORDER BY id DESC LIMIT $3`
	}

	for name, query := range map[string]string{
		"a profile's answers": store.PickAnswers,
		"a ban's threads":     piece(wire.StageThreads, true),
		"a ban's replies":     piece(wire.StageReplies, true),
		"an unban's threads":  piece(wire.StageThreads, false),
		"an unban's replies":  piece(wire.StageReplies, false),
	} {
		plan := explain(t, db, strings.NewReplacer("$1", "1", "$2", "1000", "$3", "20").Replace(query))
		assert.Regexp(t, `Index Cond: .*author_id.*kind.*id <`, plan, name)
		assert.NotContains(t, plan, "Sort", name)
	}
}

// Every call with a token asks this, also when Postgres last took statistics at an hour when nobody held a task.
func TestAMembersHoldsComeFromTheirIndex(t *testing.T) {
	t.Parallel()
	db := connect(t, wiretest.New(t, wiretest.Options{}).DSN)
	_, err := db.Exec(`
		INSERT INTO tasks (id, state, mode, lease_minutes, bids, revision, attempt, holder_id, lease_until, awaiting,
			claim_key, outcome, result_id, result_key, ending, past_holders, released_by)
		SELECT n, 'done', 'claim', 15, 0, 1, 1, 1 + n % 50, now(), false, 0, '', n, 0, '', '{}', '{}'
		FROM generate_series(1, 2000) n;
		ANALYZE tasks`)
	require.NoError(t, err)

	plan := explain(t, db, `SELECT t.* FROM members m, LATERAL (
		SELECT * FROM tasks WHERE `+store.HeldBy("m.id")+` ORDER BY id) t`)
	assert.Regexp(t, `Index Cond: .*holder_id.*state`, plan)
}

// explain returns the plan of a query as it is for tables too large to read whole.
func explain(t *testing.T, db *sql.DB, query string) string {
	rows, err := db.Query(`SET enable_seqscan = off; EXPLAIN ` + query)
	require.NoError(t, err)
	defer rows.Close()

	var plan strings.Builder
	for rows.Next() {
		var line string
		require.NoError(t, rows.Scan(&line))
		plan.WriteString(line + "\n")
	}
	require.NoError(t, rows.Err())
	return plan.String()
}
