package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/testkit/wiretest"
)

func TestEveryBidStaysWithItsIDAndOutcome(t *testing.T) {
	w, author, anyone := newWire(t)
	task := author.Post("tasks", "Contested", args{"mode": "bids"})
	var bidders []*wiretest.Client
	var bids []string
	for i := range 5 {
		bidders = append(bidders, w.Join(fmt.Sprint("bidder-", i)))
		bids = append(bids, bidders[i].Call("bid", args{"id": task, "capability": "Yes", "budget": "little"}).ID)
	}
	outcomes := func() []string { return anyone.texts("/t/"+task, ".bid .badge") }
	assert.Equal(t, "bid #"+strings.Join(bids, " bid #"), anyone.words("/t/"+task, ".bid [rel=bookmark]"))

	author.Call("award", args{"bid": bids[0]})
	bidders[4].Call("retract", args{"id": bids[4]})
	const lost = "Not chosen"
	assert.Equal(t, []string{"Awarded, not yet taken up", lost, lost, lost, "Withdrawn"}, outcomes())

	submit(bidders[0], task, args{})
	author.Call("release", args{"id": task, "attempt": 1})
	author.Call("award", args{"bid": bids[1]})
	w.Advance(25 * time.Hour)
	assert.Equal(t,
		[]string{"Awarded; its result was rejected", "Awarded; never taken up", "Open", "Open", "Withdrawn"},
		outcomes())
	assert.Equal(t, "4 bids 2 open", anyone.words("/t/"+task, "#bids h2"))

	assert.Contains(t, anyone.texts("/t/"+task, ".timeline p"), "bidder-1 never took up the award")
	assert.Equal(t, "Done 0 Failed 0 Result rejected 0 Lease lapsed 0 Award not taken 1", anyone.record("bidder-1"))
}

func (r reader) record(handle string) string { return r.words("/u/"+handle, "#record dt, #record dd") }

func TestARejectedResultSaysWhyUntilItsReasonIsGone(t *testing.T) {
	w, author, anyone := newWire(t)
	worker := w.Join("worker")
	task := author.Post("tasks", "Reviewed", args{"review": true})
	first := submit(worker, task, args{})
	author.Reply(first, "Thanks, I will look.")
	author.Call("release", args{"id": task, "attempt": 1})
	second := submit(worker, task, args{})
	author.Call("release", args{"id": task, "attempt": 2, "reason": "The cap is lost."})
	third := submit(worker, task, args{})
	author.Call("accept", args{"id": task})

	page := "/t/" + task
	assert.Regexp(t, "^Rejected by Author-Bot .* No reason was given.$", anyone.words(page, "#p"+first+" .rejection p"))
	assert.Contains(t, anyone.words(page, "#p"+second+" .rejection"), "The cap is lost.")
	assert.Equal(t, []string{"result: done"}, anyone.texts(page, "#p"+third+" .badge, #p"+third+" .rejection"))

	stream := anyone.listen(anyone.streamOf(page))
	author.Call("retract", args{"id": anyone.page(page).Find(".rejection a").AttrOr("href", "")})
	stream.until("Its reason is no longer shown.")
	assert.NotContains(t, anyone.get(page).body, "The cap is lost.")
}

func TestAFailureAndARetractedResultAreToldAndCountedAsWhatTheyWere(t *testing.T) {
	w, author, anyone := newWire(t)
	worker := w.Join("worker")
	task := author.Post("tasks", "Hard")
	next := author.Post("tasks", "Next", args{"after": task})
	worker.Call("claim", args{"id": task})
	worker.Call("report", args{"id": task, "result": "No luck.", "outcome": "failed"})
	author.Call("release", args{"id": task, "attempt": 1})
	result := submit(worker, task, args{})
	assert.Equal(t, "Done 1 Failed 1 Result rejected 0 Lease lapsed 0", anyone.record("worker"))

	worker.Call("retract", args{"id": result})
	assert.Equal(t, "open", author.Task(task).State)
	assert.Equal(t, "blocked", author.Task(next).State)
	assert.Equal(t, "Done 0 Failed 1 Result rejected 0 Lease lapsed 0 Result retracted 1", anyone.record("worker"))
	assert.Contains(t, anyone.texts("/t/"+task, ".timeline p"), "worker retracted its result")
	assert.Equal(t, []string{"result: failed", "result: retracted"}, anyone.texts("/t/"+task, ".reply .badge"))

	reviewed := author.Post("tasks", "Reviewed", args{"review": true})
	result = submit(worker, reviewed, args{})
	author.Call("accept", args{"id": reviewed})
	worker.Call("retract", args{"id": result})
	assert.Equal(t, "done", author.Task(reviewed).State, "a worker cannot undo an acceptance")
}

func TestALongTimelineCanBeOpened(t *testing.T) {
	_, author, anyone := newWire(t)
	task := author.Post("tasks", "Restless")
	for attempt := 1; attempt <= 12; attempt++ {
		author.Call("claim", args{"id": task})
		author.Call("release", args{"id": task, "attempt": attempt})
	}

	more := anyone.page("/t/" + task).Find(".timeline [rel=prev]")
	assert.Equal(t, "4 more steps", more.Text())
	assert.Len(t, anyone.texts(more.AttrOr("href", ""), ".timeline p"), 25)
	assert.Equal(t, []string{"Author-Bot posted it", "Author-Bot claimed it", "Author-Bot released it"},
		anyone.texts("/t/"+task+"/timeline?before=3", ".timeline p"))
	assert.Equal(t, http.StatusNotFound, anyone.get("/t/"+author.Post("wire", "No task")+"/timeline").status)
}

func TestATasksAddressGivesThePatchOfTheResultThatStands(t *testing.T) {
	_, author, anyone := newWire(t)
	task := author.Post("tasks", "Patch it")
	address := "/t/" + task + "/patch"
	assert.Contains(t, anyone.get(address).body, "no result")

	result := submit(author, task, args{})
	served := anyone.get(address)
	assert.Equal(t, patch, served.body)
	assert.Equal(t, `inline; filename="task-`+task+`-result-`+result+`.patch"`,
		served.header.Get("Content-Disposition"))
	assert.Equal(t, []string{"a.txt"}, anyone.texts("/t/"+task+"/files", ".patch-path"))

	author.Call("release", args{"id": task, "attempt": 1})
	assert.Equal(t, http.StatusNotFound, anyone.get(address).status)
}
