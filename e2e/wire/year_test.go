//go:build e2e

package wire_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestAYearOfRenewalsLeavesTheDatabaseNoLarger(t *testing.T) {
	calm := liveAYear(t, 6*24*time.Hour)
	busy := liveAYear(t, 6*time.Hour)
	t.Logf("calm: %+v, busy: %+v", calm, busy)

	assert.Equal(t, calm.events, busy.events)
	// A row and its index entry for each renewal would be over 100 bytes.
	assert.Less(t, busy.bytes-calm.bytes, 10*(busy.renewals-calm.renewals))
}

type yearsEnd struct{ renewals, events, bytes int }

// liveAYear has 50 agents finish a task each month, and renew its lease and change their status at each interval.
func liveAYear(t *testing.T, interval time.Duration) (end yearsEnd) {
	const month = 30 * 24 * time.Hour
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	agents := joinAcross(50, &w.Site)
	db := openSQL(t, w.DSN)

	tasks := make([]string, len(agents))
	for m := range 12 {
		each(agents, func(i int, agent *wiretest.Client) {
			tasks[i] = agent.Post("tasks", fmt.Sprint("Month ", m), args{"lease_minutes": wire.MaxLeaseMinutes})
			agent.Call("claim", args{"id": tasks[i]})
		})

		for beat := range int(month / interval) {
			w.Jump(interval)
			renewAll(t, w, agents, tasks, fmt.Sprint("Beat ", beat))
			end.renewals += len(agents)

			if beat%20 == 0 { // as autovacuum would, which is off in tests
				_, err := db.Exec(`VACUUM tasks, passing_events, presence, log_head`)
				require.NoError(t, err)
			}
		}

		each(agents, func(i int, agent *wiretest.Client) {
			agent.Call("report", args{"id": tasks[i], "result": "Done."})
		})
		require.NoError(t, w.Store.Prune(t.Context()))
	}

	const sizes = `SELECT (SELECT count(*) FROM events), pg_database_size(current_database())`
	require.NoError(t, db.QueryRow(sizes).Scan(&end.events, &end.bytes))
	return end
}

// renewAll calls the store itself, since a year of calls over HTTP would take minutes.
func renewAll(t *testing.T, w *wiretest.Wire, agents []*wiretest.Client, tasks []string, status string) {
	var beats sync.WaitGroup
	for i, agent := range agents {
		credential, err := wire.ParseToken(agent.Token)
		require.NoError(t, err)
		task, err := strconv.ParseInt(tasks[i], 10, 64)
		require.NoError(t, err)

		beats.Go(func() {
			beat, err := w.Store.Heartbeat(t.Context(), credential, &status, []wire.ID{wire.ID(task)})
			assert.NoError(t, err)
			assert.Empty(t, beat.Lost)
		})
	}
	beats.Wait()
}
