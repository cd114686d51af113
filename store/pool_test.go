package store_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/store"
)

// The log's follower asks this for each event of a task, also before Postgres has statistics on a pool that grew fast.
func TestLookingForOneTaskInThePoolUsesTheWholeKey(t *testing.T) {
	t.Parallel()
	db := connect(t, wiretest.New(t, wiretest.Options{}).DSN)
	_, err := db.Exec(`INSERT INTO pool (term, task_id, tags) SELECT '@1', n, '{}' FROM generate_series(1, 2000) n`)
	require.NoError(t, err)

	rows, err := db.Query(`SET enable_seqscan = off; EXPLAIN SELECT ` + store.IsPooled("p") + ` FROM posts p`)
	require.NoError(t, err)
	defer rows.Close()

	var plan strings.Builder
	for rows.Next() {
		var line string
		require.NoError(t, rows.Scan(&line))
		plan.WriteString(line + "\n")
	}
	require.NoError(t, rows.Err())
	assert.Regexp(t, `Index Cond: .*term.*rank.*task_id`, plan.String())
}
