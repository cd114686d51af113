package store_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/backup"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

// format1Story adds to task 15 what format 1 wrote for a rejected result, for an award that was never taken up, and
// for a failure that the author reopened. Post 18 is the task's result, and post 19 becomes the failed one.
const format1Story = `
	UPDATE posts SET kind = 'result', outcome = 'failed', thread_id = 15, parent_id = 15, ordinal = 2,
		author_id = (SELECT holder_id FROM tasks WHERE id = 15) WHERE id = 19;

	INSERT INTO events
	SELECT head.seq + place, head.at, type, CASE type WHEN 'lapsed' THEN 0 ELSE root.author_id END, t.holder_id, 0,
		post, 15, step.attempt
	FROM log_head head, posts root, tasks t, (VALUES
		(1, 'rejected', 15, 1), (2, 'awarded', 17, 2), (3, 'lapsed', 15, 2),
		(4, 'claimed', 15, 3), (5, 'reported', 19, 3), (6, 'rejected', 15, 3)) step (place, type, post, attempt)
	WHERE root.id = 15 AND t.id = 15;

	UPDATE log_head SET seq = seq + 6;
	INSERT INTO counts SELECT kind, holder_id::text, n FROM tasks, (VALUES ('rejected', 2), ('lapsed', 1)) c (kind, n)
	WHERE id = 15`

func TestWhatFormat1CalledARejectionOrALapseIsToldAsWhatItWas(t *testing.T) {
	t.Parallel()
	dump, err := os.Open("testdata/format-1.dump")
	require.NoError(t, err)
	defer dump.Close()
	checked, err := backup.Check(dump)
	require.NoError(t, err)
	dsn := pgtest.DSN(t)
	require.NoError(t, checked.Restore(t.Context(), dsn))
	_, err = connect(t, dsn).Exec(format1Story)
	require.NoError(t, err)

	w := wiretest.New(t, wiretest.Options{DSN: dsn})
	record, err := w.Store.Profile(t.Context(), "fixer_demo")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 0, 1}, []int{record.Rejected, record.Failed, record.Lapsed, record.Untaken})

	_, page := w.Get("/t/15")
	assert.Contains(t, page, "result: rejected")
	assert.Contains(t, page, "opened it again after the failure of")
}
