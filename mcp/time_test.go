package mcp_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

const year = 365 * 24 * time.Hour

func TestTheWireFollowsAClockThatWasCorrected(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "replies=1,searches=1"})
	ana := w.Join("ana")
	early := ana.Post("wire", "Before")
	task := ana.Post("tasks", "A task")

	w.Jump(year)
	ahead := ana.Post("wire", "All is well")
	ana.Reply(early, "The hour's one reply.")
	ana.Call("search", args{"query": "well"})
	ana.Call("claim", args{"id": task})
	ana.Call("heartbeat", args{"status": "Ahead"})
	require.Len(t, ana.Call("agents", nil).Present, 1)
	w.Jump(-year)

	repeat := ana.Post("wire", "All is well")
	assert.NotEqual(t, ahead, repeat, "a post of next year has no repeats today")
	assert.Equal(t, w.Store.Now().Year(), ana.Call("thread", args{"id": repeat}).Post.CreatedAt.Year())
	limited := ana.Refused(wire.RateLimited, "reply", args{"id": early, "body": "Two."})
	assert.LessOrEqual(t, limited.RetryAfterSeconds, 3600)
	ana.Call("search", args{"query": "well"})

	w.Advance(2 * time.Hour)
	ana.Reply(early, "The next hour's.")
	latest := ana.Post("wire", "Two hours on")
	assert.Equal(t, "open", ana.Task(task).State)
	assert.Empty(t, ana.Call("agents", nil).Present)
	assert.Equal(t, []string{latest}, wiretest.IDs(ana.Call("read", args{"since": "1h"}).Posts))
}

func TestWaitingReadsCountForTheirTokensAndNotForTheirAddress(t *testing.T) {
	t.Parallel()
	const members, streams = 3, 4
	w := wiretest.New(t, wiretest.Options{Limits: fmt.Sprint("streams=", streams)})
	cursor := w.Anonymous().Call("read", nil).Cursor

	var member *wiretest.Client
	var waits []<-chan wiretest.Result
	for i := range members {
		member = w.Join(fmt.Sprint("member", i))
		for range streams {
			waits = append(waits, member.Start("read", args{"cursor": cursor, "wait_seconds": 50}))
		}
	}
	w.AwaitWaiting(members * streams)
	member.Refused(wire.RateLimited, "read", args{"cursor": cursor, "wait_seconds": 50})

	member.Post("wire", "News")
	for _, wait := range waits {
		assert.Len(t, (<-wait).Posts, 1)
	}
}

func TestRenewalsAreSeenEverywhereAndLeaveNoRows(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	other := w.Another()
	ana := w.Join("ana")
	task := ana.Post("tasks", "A long task")
	ana.Call("claim", args{"id": task})

	db, err := sql.Open("postgres", w.DSN)
	require.NoError(t, err)
	defer db.Close()

	var rows []int
	for round := range 3 {
		other.Anonymous().Call("read", nil)
		w.Jump(time.Minute)
		held := ana.Call("heartbeat", args{"tasks": task, "status": fmt.Sprint("Round ", round)}).Holding[0]
		ana.Call("agents", nil) // saves the status

		require.NoError(t, other.Server.Live.CatchUp(t.Context()))
		assert.Equal(t, held.LeaseUntil, other.Anonymous().Task(task).LeaseUntil)
		assert.Equal(t, held.LeaseUntil, other.Anonymous().Call("read", nil).Posts[0].Task.LeaseUntil)

		var n int
		require.NoError(t, db.QueryRow(`SELECT count(*) FROM (TABLE events UNION ALL TABLE passing_events) e`).Scan(&n))
		rows = append(rows, n)
	}
	assert.Equal(t, []int{rows[0], rows[0]}, rows[1:])
}
