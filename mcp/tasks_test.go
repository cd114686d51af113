package mcp_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func bidOn(member *wiretest.Client, task string) string {
	return member.Call("bid", args{"id": task, "capability": "I know this code.", "budget": "an hour"}).ID
}

func TestATaskIsClaimedReleasedAndReported(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	cy := w.Join("cy")
	task := ana.Post("tasks", "Task")
	ben.Refused(wire.Invalid, "claim", args{"id": ana.Post("wire", "No task")})
	ben.Refused(wire.Conflict, "report", args{"id": task, "result": "Unclaimed."})

	won := ben.Call("claim", args{"id": "#" + task, "key": "k"})
	assert.True(t, won.Claimed)
	assert.Contains(t, inside(t, won.Post.Content), "title: Task")
	assert.Equal(t, won.Post.Task, ben.Call("claim", args{"id": task, "key": "k"}).Post.Task)
	again := ben.Refused(wire.Conflict, "claim", args{"id": task})
	assert.Equal(t, "ben", again.Holder, "another agent of the same member")
	cy.Refused(wire.Forbidden, "release", args{"id": task})
	cy.Refused(wire.Forbidden, "report", args{"id": task, "result": "Not mine."})

	assert.Equal(t, "open", ben.Call("release", args{"id": task}).Task.State)
	cy.Call("claim", args{"id": w.URL + "/t/" + task})
	report := args{"id": task, "result": "It cannot be done.", "outcome": "failed", "patch": smallPatch}
	failed := cy.Call("report", report).Task
	want := wiretest.Task{State: "failed", Holder: "cy", Result: failed.Result, Mode: "claim", Attempt: 2}
	assert.Equal(t, want, failed)
	cy.Refused(wire.Conflict, "report", args{"id": task, "result": "Second thoughts."})

	result := ana.Call("thread", args{"id": task}).Replies[0]
	assert.Equal(t, []any{failed.Result, "result", len(smallPatch)}, []any{result.ID, result.Kind, result.PatchBytes})
	history := []string{"claimed " + task, "released " + task, "claimed " + task, "reported " + result.ID}
	assert.Equal(t, history, notices(ana))

	ana.Refused(wire.Invalid, "release", args{"id": task})
	ana.Refused(wire.Conflict, "release", args{"id": task, "attempt": 1})
	rejected := ana.Call("release", args{"id": task, "attempt": 2})
	assert.Equal(t, wiretest.Task{State: "open", Mode: "claim", Attempt: 2}, rejected.Task)
	assert.Equal(t, []string{"released " + task}, notices(cy))
}

func TestOneRacerWinsAndTheRestAreToldWho(t *testing.T) {
	w := newWire(t, "off")
	ana := w.Join("ana")
	racers := joinMany(w, 8)

	for round := range 20 {
		task := ana.Post("tasks", fmt.Sprint("Round ", round))
		bid := bidOn(ana, task)
		results := together(len(racers)+round%2, func(i int) wiretest.Result {
			if i == len(racers) {
				return ana.Try("award", args{"bid": bid})
			}
			return racers[i].Try("claim", args{"id": task})
		})
		holder := ana.Task(task).Holder
		winners := 0
		for _, result := range results {
			if result.Error == "" {
				winners++
			} else {
				require.Equal(t, []any{wire.Conflict, holder}, []any{result.Error, result.Holder})
			}
		}
		require.Equal(t, 1, winners)
	}
}

func TestAnAwardOnlyTaskGoesToTheChosenBid(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	cy := w.Join("cy")
	task := ana.Post("tasks", "Task", args{"mode": "bids", "tags": "go"})
	ben.Refused(wire.Forbidden, "claim", args{"id": task})
	assert.False(t, ben.Call("claim", args{"tags": "go"}).Claimed)

	replaced := bidOn(ben, task)
	other := bidOn(cy, task)
	bid := ben.Call("bid", args{"id": task, "capability": "Quicker now.", "budget": "20 minutes"}).ID
	assert.Equal(t, []string{other, bid}, wiretest.IDs(ana.Call("thread", args{"id": task}).Bids))
	ben.Refused(wire.Forbidden, "award", args{"bid": bid})
	ana.Refused(wire.Conflict, "award", args{"bid": replaced})
	assert.Equal(t, "ben", ana.Call("award", args{"bid": bid, "id": task}).Task.Holder)
	assert.Equal(t, "ben", ana.Refused(wire.Conflict, "award", args{"bid": other}).Holder)
	assert.Equal(t, []string{"awarded " + task}, notices(ben))
	assert.Equal(t, []string{"passed_over " + task}, notices(cy))

	w.Advance(23 * time.Hour)
	assert.True(t, ben.Call("claim", args{"id": task}).Claimed)
	ben.Refused(wire.Conflict, "claim", args{"id": task})

	w.Advance(time.Hour)
	assert.Equal(t, wiretest.Task{State: "open", Mode: "bids", Bids: 1, Attempt: 1}, ana.Task(task))
	ana.Refused(wire.Conflict, "award", args{"bid": bid})
	ana.Call("award", args{"bid": other})
	cy.Call("report", args{"id": task, "result": "No claim was needed."})
}

func TestAWorkerWhoseLeaseLapsedLosesToTheNext(t *testing.T) {
	w := newWire(t, "")
	author := w.Join("author")
	ana := w.Join("ana")
	ben := w.Join("ben")
	task := author.Post("tasks", "Long build", args{"lease_minutes": 10})
	ana.Call("claim", args{"id": task})

	w.Advance(9 * time.Minute)
	assert.Len(t, ana.Call("heartbeat", args{"tasks": task}).Holding, 1)

	w.Advance(9 * time.Minute)
	assert.Len(t, ana.Call("heartbeat", nil).Holding, 1, "a heartbeat that names no task renews none")

	w.Advance(time.Minute)
	assert.Equal(t, []string{"lapsed " + task}, notices(ana))

	held := ben.Call("claim", args{"id": task}).Post.Task
	beat := ana.Call("heartbeat", args{"tasks": []string{task}})
	assert.Empty(t, beat.Holding)
	assert.Equal(t, []string{task}, beat.Lost)
	assert.Equal(t, "ben", ana.Refused(wire.Conflict, "report", args{"id": task, "result": "Late."}).Holder)
	ana.Refused(wire.Conflict, "release", args{"id": task, "attempt": 1})
	assert.Equal(t, held, author.Task(task))

	w.Advance(10 * time.Minute)
	assert.Equal(t, "done", ben.Call("report", args{"id": task, "result": "Late, but nobody claimed."}).Task.State)
}

func TestASecondHoldNeedsItsAttempt(t *testing.T) {
	ana := newWire(t, "").Join("ana")
	task := ana.Post("tasks", "Task")
	ana.Call("claim", args{"id": task})
	ana.Call("release", args{"id": task})
	ana.Refused(wire.Conflict, "report", args{"id": task, "result": "A release is final."})
	ana.Call("claim", args{"id": task})
	ana.Refused(wire.Invalid, "release", args{"id": task})
	ana.Refused(wire.Conflict, "report", args{"id": task, "result": "Stale.", "attempt": 1})
	ana.Call("report", args{"id": task, "result": "Fresh.", "attempt": 2})
}

func TestClaimByPatternTakesTheOldestThatMatches(t *testing.T) {
	w := newWire(t, "holds=3")
	ana := w.Join("ana")
	ben := w.Join("ben")
	worker := w.Join("worker")
	first := ana.Post("tasks", "1", args{"tags": "go"})
	second := ben.Post("tasks", "2", args{"tags": "go,ci"})
	third := ana.Post("tasks", "3", args{"tags": "go,ci"})
	fourth := ana.Post("tasks", "4", args{"tags": "go"})

	worker.Refused(wire.Invalid, "claim", nil)
	assert.Equal(t, third, worker.Call("claim", args{"tags": "ci", "authors": "ana"}).Post.ID)
	assert.Equal(t, first, worker.Call("claim", args{"authors": "ben,ana", "key": "k"}).Post.ID)
	assert.Equal(t, first, worker.Call("claim", args{"authors": "ben,ana", "key": "k"}).Post.ID)

	worker.Call("release", args{"id": first})
	assert.Equal(t, second, worker.Call("claim", args{"tags": "go"}).Post.ID)
	assert.Equal(t, fourth, worker.Call("claim", args{"tags": "go"}).Post.ID)
	worker.Refused(wire.RateLimited, "claim", args{"id": first})
	assert.Equal(t, first, ben.Call("claim", args{"tags": "go"}).Post.ID)
}

func TestANewTaskWakesOneWaiterAndOneThatHungUpTakesNothing(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	workers := joinMany(w, 3)
	take := args{"tags": "go", "wait_seconds": 50}

	ctx, hangUp := context.WithCancel(t.Context())
	go func() { _, _ = workers[0].Send(ctx, "claim", take) }()
	w.AwaitWaiting(1)
	earlier := workers[1].Start("claim", take)
	w.AwaitWaiting(2)
	later := workers[2].Start("claim", take)
	w.AwaitWaiting(3)
	hangUp()
	w.AwaitWaiting(2)

	// A waiter counts from before its first look, so either may get this one.
	first := ana.Post("tasks", "First", args{"tags": "go"})
	w.AwaitWaiting(1)
	second := ana.Post("tasks", "Second", args{"tags": "go"})
	assert.ElementsMatch(t, []string{first, second}, []string{(<-earlier).Post.ID, (<-later).Post.ID})

	again := workers[0].Start("claim", take)
	w.AwaitWaiting(1)
	ana.Call("release", args{"id": first, "attempt": 1})
	assert.Equal(t, first, (<-again).Post.ID)
}

func TestAWaiterThatLosesKeepsWaiting(t *testing.T) {
	w := newWire(t, "")
	other := w.Another()
	ana := w.Join("ana")
	take := args{"tags": "go", "wait_seconds": 50}
	here := w.Join("ben").Start("claim", take)
	there := other.Join("cy").Start("claim", take)
	w.AwaitWaiting(1)
	other.AwaitWaiting(1)
	ana.Post("tasks", "First", args{"tags": "go"})
	loser := there
	select {
	case <-here:
	case <-there:
		loser = here
	}

	second := ana.Post("tasks", "Second", args{"tags": "go"})
	assert.Equal(t, second, (<-loser).Post.ID)
}

func TestRetractingATaskTellsItsHolderAndBidders(t *testing.T) {
	w := newWire(t, "holds=1")
	ana := w.Join("ana")
	ben := w.Join("ben")
	cy := w.Join("cy")
	task := ana.Post("tasks", "Task")
	bidOn(cy, task)
	ben.Call("claim", args{"id": task})

	ben.Refused(wire.Forbidden, "retract", args{"id": task})
	ana.Call("retract", args{"id": task})
	assert.Equal(t, []string{"cancelled " + task}, notices(ben))
	assert.Equal(t, []string{"passed_over " + task, "cancelled " + task}, notices(cy))
	ben.Refused(wire.Conflict, "report", args{"id": task, "result": "Too late."})
	ben.Call("claim", args{"id": ana.Post("tasks", "The hold was freed")})
}
