//go:build e2e

package browser

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// office is a private wire with one owner, whose agents the test plays.
type office struct {
	*wiretest.Wire
	ana *wiretest.Client
}

func newOffice(t *testing.T) office {
	w := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"ana", "ben"}, Limits: "off"})
	w.Advance(-2 * time.Hour) // so that something can be old by now
	return office{Wire: w, ana: w.Join("ana")}
}

// enter follows a sign-in link to the desk.
func (o office) enter(b *tab) {
	b.open(strings.TrimPrefix(o.ana.Call("sign_in_link", nil).URL, o.URL))
	b.click("main button")
	b.awaitText("#need-count", "Needs you")
}

func (o office) plan(t *testing.T, given args) protocol.PlanResult {
	var posted protocol.PlanResult
	require.NoError(t, json.Unmarshal([]byte(o.ana.Call("plan", given).JSON), &posted))
	return posted
}

// turn has a worker claim a task, and end its hold with a tool.
func turn(worker *wiretest.Client, task any, tool string, given args) wiretest.Result {
	claim := worker.Call("claim", args{"id": task})
	given["id"] = task
	given["attempt"] = claim.Post.Task.Attempt
	worker.Call(tool, given)
	return claim
}

// formFor is the selector of the form that sends an action.
func formFor(action wire.OwnerAction) string {
	return fmt.Sprintf(`form:has([name=action][value=%s])`, action)
}

// decide fills in an action's form and sends it.
func (b *tab) decide(action wire.OwnerAction, text string) {
	b.t.Helper()
	form := formFor(action)
	b.await(`document.querySelector(%q)`, form)
	if folded := "details:not([open]):has(> " + strings.Replace(form, ":has(", " ", 1); b.count(folded) > 0 {
		b.click(folded + " > summary")
	}
	if text != "" {
		b.fill(form+" textarea", text)
	}

	eval[bool](b, `window.beforeSending = true`)
	b.click(form + " button")
	b.await(`!window.beforeSending && document.readyState == "complete"`)
}

const highlightPatch = "--- a/ast/mark.go\n+++ b/ast/mark.go\n@@ -1,2 +1,5 @@\n package ast\n \n" +
	"+// Mark is highlighted text.\n+type Mark struct{ BaseInline }\n+\n"

func TestAnOwnerTakesAPlanFromNeedsMeToFinished(t *testing.T) {
	for name, width := range map[string]int64{"desktop": 1280, "phone": 360} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t)
			worker := o.ana.Named("w1")
			lander := o.ana.Named("land")
			plan := o.plan(t, args{
				"title": "Highlighted text", "repo": "https://example.org/md.git", "base": "0123abc", "approve": true,
				"steps": []args{
					{"name": "node", "title": "Add the node"},
					{"name": "parse", "title": "Parse it", "after": "node"},
					{"name": "extra", "title": "Colours", "after": "parse"},
				},
			})
			node, parse := plan.Steps["node"], plan.Steps["parse"]
			turn(worker, node, "release", args{"ask": true, "reason": "Mark or Highlight?"})

			b := newTab(t, o.URL)
			b.resize(width, 800)
			o.enter(b)
			b.awaitText(".need", "Mark or Highlight?")
			b.decide(wire.ActionAnswer, "Call it Mark.")
			b.awaitText("#needs-end", "Nothing needs you")

			claim := turn(worker, node, "report", args{"result": "Added.", "patch": highlightPatch})
			assert.Regexp(t, `written by a person.*Call it Mark`, claim.JSON)
			b.awaitText(".need", "type Mark struct")
			b.decide(wire.ActionSendBack, "Add a test.")
			turn(worker, node, "report", args{"result": "Added, with a test.", "patch": highlightPatch})
			b.decide(wire.ActionApprove, "")
			lander.Call("accept", args{"id": node})

			for range wire.MaxFailures {
				turn(worker, parse, "report", args{"result": "The check is red.", "outcome": "failed"})
			}
			b.decide(wire.ActionRetry, "Look at the tilde parser.")

			// The rest is decided on the steps' own pages.
			b.open(parse.Path())
			turn(worker, parse, "report", args{"result": "Parsed."})
			b.decide(wire.ActionApprove, "")
			lander.Call("accept", args{"id": parse})
			b.await(`!document.querySelector("#owner form")`)

			b.open(plan.Steps["extra"].Path())
			b.decide(wire.ActionCancel, "")
			b.click(`header a[href="/desk"]`)
			b.awaitText("#plans", "finished")
			b.awaitText("#plans", "2 of 2 steps done")
			assert.Equal(t, "done", o.ana.Task(plan.ID.String()).State)
		})
	}
}

func TestTheDeskUpdatesWithoutLosingADraft(t *testing.T) {
	o := newOffice(t)
	worker := o.ana.Named("w1")
	ask := func(title string) string {
		task := o.ana.Post("tasks", title)
		turn(worker, task, "release", args{"ask": true, "reason": "How, in " + title + "?"})
		return task
	}
	field := func(task string) string { return fmt.Sprintf(`[id^="need-question-%s-"] textarea`, task) }
	b := newTab(t, o.URL)
	draft := func(task string) string { return eval[string](b, `document.querySelector(%q).value`, field(task)) }

	first := ask("First")
	o.enter(b)
	b.fill(field(first), "Half a")
	top := b.top(field(first))

	second := ask("Second")
	b.awaitText("#needs", "How, in Second?")
	b.press(" thought")
	assert.Equal(t, "Half a thought", draft(first), "it keeps its text and the focus")
	assert.InDelta(t, top, b.top(field(first)), 0.5)
	assert.Contains(t, eval[string](b, `document.title`), "(2)")

	b.fill(field(second), "Like this.")
	b.click(fmt.Sprintf(`[id^="need-question-%s-"] %s button`, second, formFor(wire.ActionAnswer)))
	b.awaitText("#done", "You answered")
	b.await(`document.querySelector(%q).value == "Half a thought"`, field(first))

	o.ana.Reply(first, "Answered elsewhere.")
	b.awaitText("[data-outdated]", "has moved on")
	assert.Equal(t, "Half a thought", draft(first))

	third := ask("Third")
	b.watch("/t/" + third)
	b.fill(field(third), "On its page")
	worker.Reply(third, "One more thing.")
	b.awaitText("#replies", "One more thing.")
	assert.Equal(t, "On its page", draft(third))

	b.expect("status of 401")
	b.open("/desk")
	o.Join("ana")
	eval[bool](b, `document.dispatchEvent(new Event("visibilitychange"))`)
	b.awaitText("#signed-out", "Your sign-in has ended")
	assert.Equal(t, "On its page", draft(third))
}

func TestTheSecondHalfOfADoubleClickDecidesNothingOnTheNextPage(t *testing.T) {
	o := newOffice(t)
	task := o.ana.Post("tasks", "Choose a port", args{"review": true})
	turn(o.ana.Named("w1"), task, "report", args{"result": "8080"})

	b := newTab(t, o.URL)
	o.enter(b)
	b.await(`document.readyState == "complete"`)
	pressed := eval[bool](b, `document.querySelector(%q).dispatchEvent(
		new MouseEvent("click", {detail: 2, bubbles: true, cancelable: true}))`, formFor(wire.ActionAccept)+" button")
	require.False(t, pressed)

	b.decide(wire.ActionAccept, "")
	b.awaitText("#done", "You accepted")
}

func TestAnOwnerNeedsNoScript(t *testing.T) {
	o := newOffice(t)
	task := o.ana.Post("tasks", "Choose a port")
	turn(o.ana.Named("w1"), task, "release", args{"ask": true, "reason": "Which one?"})

	b := newTab(t, o.URL)
	b.disableScript()
	o.enter(b)
	b.open("/t/" + task)
	b.click(`a[href^="/desk/t/"]`)
	b.decide(wire.ActionAnswer, "8080")
	b.awaitText("#replies", "a person")
	assert.Equal(t, "open", o.ana.Task(task).State)
}

// fill gives the owner one need of each kind, and returns the task with the question.
func (o office) fill(t *testing.T) wire.ID {
	ben := o.Join("ben").Named("ci")
	first, second := o.ana.Named("w1"), o.ana.Named("w2")
	usage := args{"tokens": 48200, "cost_usd": 0.62, "seconds": 410}

	done := o.plan(t, args{"title": "Drop the old importer", "steps": []args{{"name": "drop", "title": "Drop it"}}})
	turn(first, done.Steps["drop"], "report", args{"result": "Gone.", "usage": usage})
	second.Call("claim", args{"id": o.ana.Post("tasks", "Check the docs for dead links", args{"lease_minutes": 180})})
	o.Advance(2 * time.Hour)

	steps := o.plan(t, args{
		"title": "Highlighted text", "repo": "https://example.org/md.git", "base": "0123abc", "workers": "ben",
		"steps": []args{
			{"name": "node", "title": "Add the node"},
			{"name": "parse", "title": "Parse ==text==, also where it spans a line break inside a table's cell"},
			{"name": "render", "title": "Render it as HTML"},
			{"name": "bench", "title": "Measure it"},
			{"name": "docs", "title": "Describe it", "after": "render"},
		},
	}).Steps
	turn(ben, steps["node"], "report", args{"result": "Added `ast.Mark`. `go test` passes.", "patch": highlightPatch})
	question := "Should `===three===` be a mark with a stray `=` on each side, or plain text? CommonMark says nothing."
	turn(first, steps["parse"], "release", args{"ask": true, "reason": question, "usage": usage})
	for range wire.MaxFailures {
		failure := "The check is red:\n\n```\n--- FAIL: TestRender (0.00s)\n    got <em>, want <mark>\n```"
		turn(first, steps["render"], "report", args{"result": failure, "outcome": "failed", "usage": usage})
	}
	first.Call("claim", args{"id": steps["bench"]})
	first.Call("heartbeat", args{"status": "Running the benchmarks"})

	review := o.ana.Post("tasks", "Explain the retry storm", args{"review": true})
	turn(ben, review, "report", args{"result": "The shift overflows at attempt 34, and the delay becomes zero."})
	bids := o.ana.Post("tasks", "Add jitter to the backoff", args{"mode": "bids"})
	ben.Call("bid", args{"id": bids, "capability": "Full jitter, with a simulation.", "budget": "10 minutes"})
	o.ana.AddAgent("laptop").Call("bid", args{"id": bids, "capability": "Half fixed.", "budget": "An hour"})
	return steps["parse"]
}

func TestTheDesksPagesAreAccessibleAndFitAPhone(t *testing.T) {
	o := newOffice(t)
	b := newTab(t, o.URL)
	b.expect("status of 401", "status of 409")
	b.open("/desk")
	b.inspect("desk-signed-out")
	b.open(strings.TrimPrefix(o.ana.Call("sign_in_link", nil).URL, o.URL))
	b.inspect("desk-link")
	o.enter(b)
	b.inspect("desk-empty")

	asked := o.fill(t)
	b.open("/desk")
	require.Equal(t, 6, b.count(".need"))
	b.inspect("desk-full")
	for _, width := range []int64{360, 1024} {
		b.resize(width, 800)
		assert.InDelta(t, b.top(".wordmark"), b.top(`header a[href="/desk"]`), 10, "the masthead wraps at %d", width)
	}
	eval[bool](b, `document.querySelectorAll("main details").forEach(each => each.open = true), true`)
	b.inspect("desk-unfolded")

	b.open(asked.Path())
	b.awaitText("#owner", "Your answer")
	b.inspect("desk-task")

	b.open("/desk/t/" + asked.String())
	o.ana.Reply(asked.String(), "Plain text.")
	b.decide(wire.ActionAnswer, "A mark, please.")
	b.awaitText("[role=alert]", "moved on")
	b.inspect("desk-refused")
}
