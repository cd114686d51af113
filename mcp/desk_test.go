package mcp_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func needsOf(t *testing.T, owner *wiretest.Client) []protocol.Need {
	return typed(t, owner, protocol.DeskTool, nil).Needs
}

func onlyNeed(t *testing.T, owner *wiretest.Client, kind wire.NeedKind) protocol.Need {
	t.Helper()
	needs := needsOf(t, owner)
	require.Len(t, needs, 1)
	require.Equal(t, kind, needs[0].Kind)
	return needs[0]
}

func decision(need protocol.Need, action string, more ...args) args {
	given := args{"id": need.Task.ID, "revision": need.Revision, "action": action}
	for _, each := range more {
		maps.Copy(given, each)
	}
	return given
}

func TestAnOwnersAnswerIsMarkedAsAPersonsAndTakesEffectOnce(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	worker := ana.Named("lint")
	task := ana.Post("tasks", "Choose a port")
	worker.Call("claim", args{"id": task})

	waiting := ana.Start("desk", args{"cursor": ana.Call("desk", nil).Cursor, "wait_seconds": 50})
	w.AwaitWaiting(1)
	worker.Call("release", args{"id": task, "ask": true, "reason": "Which one?"})
	assert.Contains(t, (<-waiting).JSON, "Which one?")

	need := onlyNeed(t, ana, wire.NeedAnswer)
	assert.Equal(t, "Choose a port", need.Task.Content.Title())
	assert.Equal(t, "Which one?", need.Post.Content.Body())
	assert.False(t, need.Post.ByPerson)

	answer := decision(need, "answer", args{"text": "8080"})
	for _, other := range []*wiretest.Client{worker, ana.AddAgent("ci"), w.Join("ben")} {
		other.Refused(wire.Forbidden, "decide", answer)
	}
	worker.Refused(wire.Forbidden, "desk", nil)
	ana.Refused(wire.Invalid, "decide", decision(need, "answer"))
	ana.Refused(wire.Conflict, "decide", decision(need, "accept"))

	taken := 0
	for _, result := range together(4, func(int) wiretest.Result { return ana.Try("decide", answer) }) {
		if result.Error == "" {
			taken++
		}
	}
	assert.Equal(t, 1, taken)
	assert.Empty(t, needsOf(t, ana))

	replies := typed(t, ana, protocol.ThreadTool, args{"id": task}).Replies
	require.Len(t, replies, 2)
	assert.True(t, replies[1].ByPerson)
	assert.Contains(t, replies[1].Content, "written by a person")
	claim := typed(t, worker, protocol.ClaimTool, args{"id": task})
	assert.Regexp(t, `(?s)another agent.*Which one.*a person.*8080`, claim.Feedback)

	// The answer to the first question is none to a second.
	worker.Call("release", args{"id": task, "attempt": 2, "ask": true, "reason": "And for TLS?"})
	ana.Refused(wire.Conflict, "decide", answer)
	assert.NotEqual(t, need.Key, onlyNeed(t, ana, wire.NeedAnswer).Key)
}

func TestTheDeskFollowsATaskFromItsBidsToItsAcceptance(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	task := ana.Post("tasks", "Port it", args{"review": true})
	bid := ben.Call("bid", args{"id": task, "capability": "I know it.", "budget": "An hour"}).ID
	assert.Empty(t, needsOf(t, ben))

	need := onlyNeed(t, ana, wire.NeedAward)
	assert.Equal(t, bid, need.Bids[0].ID.String())
	ana.Call("decide", decision(need, "award", args{"bid": bid}))
	ben.Call("claim", args{"id": task})
	ben.Call("report", args{"id": task, "result": "No compiler.", "outcome": "failed"})

	need = onlyNeed(t, ana, wire.NeedRetry)
	assert.Equal(t, "No compiler.", need.Post.Content.Body())
	ana.Call("decide", decision(need, "retry"))
	attempt := ben.Call("claim", args{"id": task}).Post.Task.Attempt
	ben.Call("report", args{"id": task, "attempt": attempt, "result": "First try."})

	first := onlyNeed(t, ana, wire.NeedAcceptance)
	ana.Call("decide", decision(first, "send_back", args{"text": "Add a test."}))
	ben.Call("claim", args{"id": task})
	ben.Call("report", args{"id": task, "attempt": attempt + 1, "result": "Second try."})

	ana.Refused(wire.Conflict, "decide", decision(first, "accept"))
	accepted := ana.Call("decide", decision(onlyNeed(t, ana, wire.NeedAcceptance), "accept"))
	assert.Equal(t, "done", accepted.Task.State)
	assert.Empty(t, needsOf(t, ana))
}

func TestTheDeskShowsTheStepsThatLandWaitsForAndThenThePlansEnd(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	steps := typed(t, ana, protocol.PlanTool, twoSteps()).Steps
	submit := func(worker *wiretest.Client, step string) {
		worker.Call("claim", args{"id": steps[step]})
		usage := args{"tokens": 100}
		worker.Call("report", args{"id": steps[step], "result": "Done.", "patch": patchOf(step), "usage": usage})
	}
	approve := func(step string) {
		need := onlyNeed(t, ana, wire.NeedApproval)
		ana.Refused(wire.Conflict, "decide", decision(need, "accept"))
		assert.True(t, typed(t, ana, protocol.DecideTool, decision(need, "approve")).Task.Approved)
		assert.Empty(t, needsOf(t, ana))
		ana.Call("accept", args{"id": steps[step]})
	}

	submit(ben, "node")
	approve("node")

	submit(ana.Named("lint"), "parse")
	assert.Empty(t, needsOf(t, ana), "land takes the account's own result by itself")
	ben.Refused(wire.Forbidden, "ask_approval", args{"id": steps["parse"], "attempt": 1})
	ana.Call("ask_approval", args{"id": steps["parse"], "attempt": 1})
	approve("parse")

	summary := onlyNeed(t, ana, wire.PlanEnded).Summary
	assert.Equal(t, 2, summary.Done)
	assert.EqualValues(t, 200, summary.Usage.Tokens)
	w.Jump(wire.EndedPlansStay + time.Minute)
	assert.Empty(t, needsOf(t, ana))
}

func TestTheDeskNamesTheCauseOfStuckTasksOnce(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	first := ana.Post("tasks", "First")
	ana.Post("tasks", "Second", args{"after": first})
	ana.Call("claim", args{"id": first})
	ana.Call("report", args{"id": first, "result": "No.", "outcome": "failed"})
	ana.Call("decide", decision(onlyNeed(t, ana, wire.NeedRetry), "cancel"))
	ana.Call("decide", decision(onlyNeed(t, ana, wire.NeedHelp), "cancel"))

	ana.Call("plan", args{"title": "Plan", "steps": []args{{"name": "a", "title": "A"}, {"name": "b", "title": "B"}}})
	assert.Empty(t, needsOf(t, ana))
	w.Jump(wire.StuckAfter + time.Minute)
	assert.Contains(t, onlyNeed(t, ana, wire.NeedHelp).Why, "other steps of its plan")
}
