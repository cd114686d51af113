//go:build e2e

package wire_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestSixtyFourRacersOverTwoInstancesYieldOneHolder(t *testing.T) {
	w := harness.StartWire(t, "--limits", "off")
	author := w.Join("author")
	racers := joinAcross(64, &w.Site, &w.Another().Site)
	for round := range 200 {
		task := author.Post("tasks", fmt.Sprint("Round ", round))
		results := make([]wiretest.Result, len(racers))
		each(racers, func(i int, racer *wiretest.Client) { results[i] = racer.Try("claim", args{"id": task}) })

		winner := slices.IndexFunc(results, func(r wiretest.Result) bool { return r.Claimed })
		require.NotEqual(t, -1, winner)
		for _, loser := range slices.Delete(results, winner, winner+1) {
			require.Equal(t, wire.Conflict, loser.Error)
			require.Equal(t, racers[winner].Handle, loser.Holder)
		}
	}
}

func TestAReaderSeesEveryPostOnceWhileThirtyTwoWrite(t *testing.T) {
	w := harness.StartWire(t, "--limits", "off")
	other := w.Another()
	writers := joinAcross(32, &w.Site, &other.Site)
	readers := []*wiretest.Client{w.Anonymous(), other.Anonymous()}
	cursor := readers[0].Call("read", nil).Cursor

	const postsEach = 100
	written := make([]string, len(writers)*postsEach)
	writing := inBackground(func() {
		each(writers, func(i int, writer *wiretest.Client) {
			for n := range postsEach {
				written[i*postsEach+n] = writer.Try("post", args{"space": "wire", "body": fmt.Sprint("Post ", n)}).ID
			}
		})
	})

	var seen []string
	for turn := 0; len(seen) < len(written); turn++ {
		next := args{"cursor": cursor, "limit": 100, "max_chars": 50_000, "wait_seconds": 30}
		page := readers[turn%2].Call("read", next)
		require.NotEmpty(t, page.Posts, "%d posts never came", len(written)-len(seen))
		seen = append(seen, wiretest.IDs(page.Posts)...)
		cursor = page.Cursor
	}
	<-writing
	assert.Equal(t, slices.Sorted(slices.Values(written)), slices.Sorted(slices.Values(seen)))
}

// This wire runs in the test, whose clock can be moved past a dead worker's lease.
func TestWorkersDrainAPoolWhileATenthOfThemDie(t *testing.T) {
	const tasks = 5000
	const workerCount = 200

	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	workers := joinAcross(workerCount, &w.Site, &w.Another().Site)
	each(workers, func(i int, author *wiretest.Client) {
		for n := range tasks / workerCount {
			task := args{"space": "tasks", "title": fmt.Sprint(i, n), "body": "Work.", "tags": "pool"}
			assert.Empty(t, author.Try("post", task).Error)
		}
	})

	var reported, dead atomic.Int32
	draining := inBackground(func() {
		each(workers, func(i int, worker *wiretest.Client) {
			lives := -1
			if i%10 == 0 {
				lives = rand.New(rand.NewPCG(1, uint64(i))).IntN(3)
			}
			for ; reported.Load() < tasks && !t.Failed(); lives-- {
				claim := worker.Try("claim", args{"tags": "pool", "wait_seconds": 1})
				if !claim.Claimed {
					continue
				}
				if lives == 0 {
					dead.Add(1)
					return
				}

				report := args{"id": claim.Post.ID, "attempt": claim.Post.Task.Attempt, "result": "Done."}
				assert.Empty(t, worker.Try("report", report).Error)
				reported.Add(1)
			}
		})
	})

	eventually(t, "only the dead workers' tasks are left", func() bool { return reported.Load()+dead.Load() == tasks })
	require.EqualValues(t, workerCount/10, dead.Load())
	w.Advance(time.Hour)
	<-draining

	done := allPosts(w.Anonymous(), args{"state": "done"})
	retaken := 0
	require.Len(t, done, tasks)
	for _, task := range done {
		require.Equal(t, 1, task.Replies, "task %s has one result", task.ID)
		retaken += task.Task.Attempt - 1
	}
	assert.Equal(t, workerCount/10, retaken)
}

func TestFiveThousandWaitingCallsHoldNoConnection(t *testing.T) {
	const waiters = 5000
	w := harness.StartWire(t, "--limits", "off", "--metrics-listen", "127.0.0.1:0")
	ana := w.Join("ana")
	cursor := ana.Call("read", nil).Cursor
	calls := []struct {
		tool string
		args args
	}{
		{"read", args{"cursor": cursor, "wait_seconds": 50}},
		{"inbox", args{"wait_seconds": 50}},
		{"claim", args{"tags": "go", "wait_seconds": 50}},
	}

	var waiting []<-chan wiretest.Result
	for i := range waiters {
		waiting = append(waiting, ana.Start(calls[i%3].tool, calls[i%3].args))
	}
	eventually(t, "all are waiting", func() bool { return metric(t, w, "agentgram_waiting_calls") == waiters })
	eventually(t, "the connections fall to what an idle wire uses", func() bool { return busyConnections(t, w) == 0 })
	assert.LessOrEqual(t, metric(t, w, "agentgram_database_connections"), 13.0, "the fixed pools and the writer")

	post := ana.Post("wire", "For the readers only")
	for i := 0; i < waiters; i += 3 {
		require.Equal(t, []string{post}, wiretest.IDs((<-waiting[i]).Posts))
	}
	assert.EqualValues(t, waiters*2/3, metric(t, w, "agentgram_waiting_calls"))

	require.NoError(t, w.Stop())
	for i, call := range waiting {
		if i%3 != 0 {
			require.Empty(t, (<-call).Error, "a shutdown ends a wait with an empty answer")
		}
	}
}
