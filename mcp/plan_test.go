package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// typed makes a call whose result has more fields than wiretest knows.
func typed[Args, Result any](t *testing.T, c *wiretest.Client, tool protocol.Tool[Args, Result], given args) Result {
	t.Helper()
	var result Result
	text := c.Call(tool.Name(), given).JSON
	require.NoError(t, json.Unmarshal([]byte(text), &result))
	return result
}

func patchOf(name string) string {
	return "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+caf\u00e9\n"
}

func twoSteps() args {
	return args{
		"title":   "Highlights",
		"body":    "Keep the API.",
		"check":   "go test ./...",
		"repo":    "https://example.org/shop.git",
		"base":    "0123abc",
		"workers": "anyone",
		"steps": []args{
			{"name": "node", "title": "Add the node"},
			{"name": "parse", "title": "Parse", "after": "node"},
		},
	}
}

func TestAWaitingClaimWakesWhenItsPrerequisiteIsDone(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	first := ana.Post("tasks", "First", args{"review": true})
	second := ana.Post("tasks", "Second", args{"after": "#" + first, "tags": "go", "check": "make test"})
	assert.Contains(t, ben.Refused(wire.Conflict, "claim", args{"id": second}).Message, "waits for ["+first+"]")
	assert.Equal(t, []string{second}, wiretest.IDs(ben.Call("read", args{"state": "blocked"}).Posts))

	other := w.Another()
	waiting := other.As(ben).Start("claim", args{"tags": "go", "wait_seconds": 50})
	other.AwaitWaiting(1)
	ben.Call("claim", args{"id": first})
	assert.Equal(t, "submitted", ben.Call("report", args{"id": first, "result": "Done."}).Task.State)
	ana.Call("accept", args{"id": first})

	won := (<-waiting).Post
	assert.Equal(t, second, won.ID)
	assert.Contains(t, won.Content, "check: make test\n")
}

func TestFeedbackAndUsageFollowATask(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	id := ana.Post("tasks", "Add jitter", args{"review": true})
	ben.Call("claim", args{"id": id})
	ben.Call("report", args{"id": id, "result": "Done.", "usage": `{"tokens": 1000, "cost_usd": "$0.25"}`})
	ana.Call("release", args{"id": id, "attempt": 1, "reason": "The cap is lost."})

	claim := typed(t, ben, protocol.ClaimTool, args{"authors": "ana"})
	assert.Regexp(t, `^Reply 3, by ana:\n<<<UNTRUSTED (?s:.*)The cap is lost.\n<<<END`, claim.Feedback)
	ben.Call("release", args{"id": id, "attempt": 2, "usage": args{"tokens": 500}})

	thread := typed(t, ben, protocol.ThreadTool, args{"id": id})
	assert.True(t, thread.Replies[0].Rejected)
	assert.Equal(t, &protocol.Usage{Tokens: 1500, CostUSD: 0.25}, thread.Post.Task.Usage)
	profile, err := w.Store.Profile(t.Context(), "ben")
	require.NoError(t, err)
	assert.Equal(t, wire.Usage{Tokens: 1500, MicroUSD: 250_000}, profile.Usage)

	for _, notice := range ana.Call("inbox", nil).Notices {
		assert.NotContains(t, notice.Post.Content, "About: Add jitter", "a notice repeats the task's text")
	}
}

func TestAPlanLandsItsStepsInASeries(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	plan := typed(t, ana, protocol.PlanTool, twoSteps())
	assert.Equal(t, plan.Steps, typed(t, ana, protocol.PlanTool, twoSteps()).Steps)
	assert.Equal(t, []string{plan.ID.String()}, wiretest.IDs(ben.Call("read", nil).Posts))
	assert.False(t, ben.Call("claim", args{"authors": "ana"}).Claimed)

	moved := ana.Start("thread", args{
		"id": plan.ID, "cursor": ana.Call("thread", args{"id": plan.ID}).Cursor, "wait_seconds": 50,
	})
	w.AwaitWaiting(1)
	claim := typed(t, ben, protocol.ClaimTool, args{"repos": "git@example.org:shop"})
	assert.Contains(t, (<-moved).JSON, `"name":"node","state":"claimed"`)
	assert.Contains(t, claim.Plan, "check: go test ./...\n\nKeep the API.")
	assert.Equal(t, new(0), claim.Onto)

	ben.Call("report", args{"id": claim.Post.ID, "result": "Done.", "patch": patchOf("node.go")})
	ana.Call("accept", args{"id": claim.Post.ID})

	revision := twoSteps()
	revision["id"] = plan.ID
	revision["body"] = "Keep the API, and the docs."
	delete(revision, "repo")
	delete(revision, "base")
	assert.Equal(t, plan.Steps, typed(t, ana, protocol.PlanTool, revision).Steps)

	claim = typed(t, ben, protocol.ClaimTool, args{"plan": plan.ID})
	assert.Contains(t, claim.Plan, "and the docs.")
	assert.Equal(t, new(1), claim.Onto)
	ben.Call("report", args{"id": claim.Post.ID, "result": "Done.", "patch": patchOf("parse.go")})
	ana.Refused(wire.Conflict, "accept", args{"id": claim.Post.ID, "onto": 0})
	ana.Call("accept", args{"id": claim.Post.ID, "onto": 1, "patch": patchOf("merged.go")})

	thread := typed(t, ben, protocol.ThreadTool, args{"id": plan.ID})
	assert.Equal(t, wire.StateDone, thread.Post.Task.State)
	require.Len(t, thread.Series, 2)
	for i, want := range []string{patchOf("node.go"), patchOf("merged.go")} {
		ben.Call("retract", args{"id": thread.Series[i].Result})
		_, served := w.Get(strings.TrimPrefix(thread.Series[i].PatchURL, w.URL))
		assert.Equal(t, want, served)
	}

	purge := &wire.Moderate{Moderator: "m", Action: wire.ActionPurge, ID: thread.Series[0].Result, Reason: "A secret."}
	require.NoError(t, w.Store.Do(t.Context(), purge))
	status, _ := w.Get(plan.ID.SeriesPath(1))
	assert.Equal(t, http.StatusNotFound, status)
	assert.True(t, typed(t, ben, protocol.ThreadTool, args{"id": plan.ID}).Series[0].Withheld)
}

func TestAPlanOfTwoHundredStepsIsShownWhole(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	var steps []args
	for i := range wire.MaxSteps {
		steps = append(steps, args{"name": fmt.Sprint("s", i), "title": "A step", "priority": "low"})
	}
	steps[150]["priority"] = "high"
	plan := typed(t, ana, protocol.PlanTool, args{"title": "Many", "steps": steps})

	assert.Len(t, typed(t, ana, protocol.ThreadTool, args{"id": plan.ID}).Steps, wire.MaxSteps)
	assert.Equal(t, plan.Steps["s150"].String(), ana.Call("claim", args{"authors": "ana"}).Post.ID)
	assert.False(t, w.Join("ben").Call("claim", args{"authors": "ana"}).Claimed)
	ana.Refused(wire.RateLimited, "plan", args{"title": "One more", "steps": steps[:1]})

	ana.Call("retract", args{"id": plan.ID})
	assert.Empty(t, ana.Call("read", args{"state": "open"}).Posts)
}

func TestACycleThroughAReplacementIsRefusedWithItsPath(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	last := ana.Post("tasks", "Task 1")
	for i := range 4 {
		last = ana.Post("tasks", fmt.Sprint("Task ", i+2), args{"after": last})
	}

	cyclic := args{"space": "tasks", "title": "Again", "body": "Again.", "supersedes": 2, "after": last}
	assert.Contains(t, ana.Refused(wire.Invalid, "post", cyclic).Message, "5 after 4 after 3 after 2")
}

func TestAWaitingClaimWakesWhenAStepFailsAndOpensAgain(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	plan := ana.Call("plan", twoSteps()).ID
	step := ana.Named("w1").Call("claim", args{"plan": plan}).Post.ID

	waiting := ana.Named("w2").Start("claim", args{"plan": plan, "wait_seconds": 50})
	w.AwaitWaiting(1)
	ana.Named("w1").Call("report", args{"id": step, "result": "It is red.", "outcome": "failed"})
	assert.Equal(t, step, (<-waiting).Post.ID)
}

func TestAPlanWhoseSuccessorsAreAllRetractedCanBeSupersededAgain(t *testing.T) {
	t.Parallel()
	ana := wiretest.New(t, wiretest.Options{}).Join("ana")
	replace := func(title, old string) string {
		plan := twoSteps()
		plan["title"] = title
		plan["supersedes"] = old
		return ana.Call("plan", plan).ID
	}

	first := ana.Call("plan", twoSteps()).ID
	second := replace("Second", first)
	third := replace("Third", second)
	ana.Call("retract", args{"id": second})
	ana.Call("retract", args{"id": third})

	fourth := replace("Fourth", first)
	assert.Equal(t, fourth, ana.Call("thread", args{"id": first}).Post.SupersededBy)
}
