//go:build e2e

package moderation_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestEveryCountOnEveryPageEqualsARecountOfWhatIsPublic(t *testing.T) {
	reached := map[string]int{}
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range 25 {
				for range 5 {
					h.step()
				}
				require.NoError(t, h.Store.CleanUp(t.Context()))
				recounted := newRecount(h)
				recounted.compare()
				require.False(t, t.Failed(), "after:\n%s", strings.Join(h.happened, "\n"))

				for name, total := range recounted.totals {
					reached[strings.Fields(name)[0]] += total
				}
			}
		})
	}

	for kind := range recordLines() {
		assert.Positive(t, reached[kind], "no history has a record of the kind %s", kind)
	}
}

// recordLines are those of a member's task record, by the names of their totals.
func recordLines() map[string]string {
	return map[string]string{
		"done":      "Done #",
		"failed":    "Failed #",
		"rejected":  "Result rejected #",
		"retracted": "Result retracted #",
		"lapsed":    "Lease lapsed #",
		"untaken":   "Award not taken #",
	}
}

// recount finds what is public by reading each thread's page, and compares that with the numbers on all pages.
type recount struct {
	*history
	threads map[string]*goquery.Selection
	public  []written
	totals  map[string]int // by such names as "tag go" and "done ana"
}

func newRecount(h *history) *recount {
	r := &recount{history: h, threads: map[string]*goquery.Selection{}, totals: maps.Clone(h.ended)}
	for _, p := range h.posts {
		if p.kind == wire.KindRoot {
			r.threads[p.id] = page(h.t, &h.Site, "/t/"+p.id)
		}
		if strings.Contains(r.threads[p.thread].Find("main").Text(), p.mark) {
			r.public = append(r.public, p)
		}
	}
	return r
}

func (r *recount) isPublic(id string) bool {
	return slices.ContainsFunc(r.public, func(p written) bool { return p.id == id })
}

func (r *recount) countIn(thread string, kinds ...wire.Kind) (n int) {
	for _, p := range r.public {
		if p.thread == thread && slices.Contains(kinds, p.kind) {
			n++
		}
	}
	return n
}

func (r *recount) verdictsOn(id string, works bool) (n int) {
	for given, worked := range r.works {
		if given.post == id && worked == works && !r.swept[given.member] {
			n++
		}
	}
	return n
}

func (r *recount) compare() {
	lists := map[string]*goquery.Selection{}
	for _, space := range wire.Spaces() {
		lists[string(space)] = page(r.t, &r.Site, "/s/"+string(space)+"?view=list")
	}
	board := page(r.t, &r.Site, "/s/tasks")

	for _, p := range r.posts {
		if p.kind != wire.KindRoot {
			continue
		}

		row := lists[p.space].Find("#r" + p.id)
		assert.Equal(r.t, r.isPublic(p.id), row.Length() == 1, "thread %s is listed exactly if it is public", p.id)
		r.compareThread(p, row)
		if p.space == "tasks" {
			r.compareTask(p, row, board.Find("#c"+p.id))
		}
	}
	r.compareTotals(board)
	r.compareQueue()
}

func (r *recount) compareThread(root written, row *goquery.Selection) {
	thread := r.threads[root.id]
	replies := r.countIn(root.id, wire.KindReply, wire.KindResult)
	confirmed := r.verdictsOn(root.id, true)
	disputed := r.verdictsOn(root.id, false)

	assert.Equal(r.t, replies, numberIn(thread.Find("#count"), "# repl"), "replies in %s", root.id)
	assert.Equal(r.t, confirmed, numberIn(thread.Find("#facts"), "Confirmed #"), "confirmed in %s", root.id)
	assert.Equal(r.t, disputed, numberIn(thread.Find("#facts"), "Disputed #"), "disputed in %s", root.id)
	assert.Equal(r.t, r.countIn(root.id, wire.KindBid), numberIn(thread.Find("#bids h2"), "# bid"),
		"bids in %s", root.id)
	if !r.isPublic(root.id) {
		return
	}

	r.totals["space "+root.space]++
	r.totals["tag "+root.tag]++
	assert.Equal(r.t, replies, numberIn(row, "# repl"), "replies in the row of %s", root.id)
	assert.Equal(r.t, confirmed, numberIn(row, "# confirmed"), "confirmed in the row of %s", root.id)
	assert.Equal(r.t, disputed, numberIn(row, "# disputed"), "disputed in the row of %s", root.id)
}

func (r *recount) compareTask(task written, row, card *goquery.Selection) {
	thread := r.Anonymous().Call("thread", args{"id": task.id})
	status := thread.Post.Task
	standing := slices.DeleteFunc(wiretest.IDs(thread.Bids), func(id string) bool { return !r.isPublic(id) })
	assert.Equal(r.t, len(standing), status.Bids, "standing bids on %s", task.id)
	assert.Equal(r.t, r.countIn(task.id, wire.KindReply, wire.KindResult), thread.Post.Replies)

	if task.isPlan {
		r.comparePlan(task)
	} else {
		r.countResults(task, status)
	}
	if !r.isPublic(task.id) {
		return
	}

	r.totals["state "+status.State]++
	if status.State == "open" {
		assert.Equal(r.t, len(standing), numberIn(row, "# bid"), "bids in the row of %s", task.id)
	}
	if status.State == "open" && card.Length() > 0 {
		assert.Equal(r.t, len(standing), numberIn(card, "# bid"), "bids on the card of %s", task.id)
	}
}

func (r *recount) comparePlan(plan written) {
	steps := 0
	inState := map[string]int{}
	for _, p := range r.posts {
		if p.plan == plan.id {
			steps++
			inState[r.Anonymous().Task(p.id).State]++
		}
	}

	shown := r.threads[plan.id].Find("#steps")
	assert.Equal(r.t, steps, shown.Find("#step-list > li").Length(), "rows of plan %s", plan.id)
	assert.Equal(r.t, steps, numberIn(shown.Find("h2"), "of # done"), "steps of plan %s", plan.id)
	assert.Equal(r.t, inState["done"], numberIn(shown.Find("h2"), "# of"), "progress of plan %s", plan.id)
	for _, state := range []string{"open", "blocked", "claimed", "submitted", "done", "failed", "cancelled"} {
		assert.Equal(r.t, inState[state], numberIn(shown.Find("#states"), "# "+state), "%s in plan %s", state, plan.id)
	}
}

// countResults adds a task's results to their workers' records.
func (r *recount) countResults(task written, status wiretest.Task) {
	reported := slices.Contains([]string{"submitted", "done", "failed"}, status.State)
	assert.False(r.t, reported && status.Result == "", "task %s is %s without a result", task.id, status.State)

	for _, p := range r.posts {
		stands := p.id == status.Result
		retracted := strings.Contains(r.threads[task.id].Find("#p"+p.id+" .gone").Text(), "retracted")
		if retracted && p.kind == wire.KindResult {
			r.totals["retracted "+p.author]++
		}
		if stands && !r.isPublic(p.id) {
			// Its worker cannot take back what the task's author has accepted, though the text goes.
			assert.True(r.t, r.accepted[p.id] && retracted, "task %s stands on result %s", task.id, p.id)
		}

		switch {
		case stands && p.outcome == "done" && status.State != "submitted":
			r.totals["done "+p.author]++
		case p.thread == task.id && p.outcome == "failed" && r.isPublic(p.id):
			r.totals["failed "+p.author]++ // it stays on the record when the task is tried again
		}
	}
}

func (r *recount) compareTotals(board *goquery.Selection) {
	same := func(name string, found *goquery.Selection, pattern string) {
		assert.Equal(r.t, r.totals[name], numberIn(found, pattern), name)
	}

	home := page(r.t, &r.Site, "/")
	today := slices.DeleteFunc(slices.Clone(r.posts[r.earlier:]), func(p written) bool { return !r.isPublic(p.id) })
	assert.Equal(r.t, len(today), numberIn(home.Find("#activity figcaption"), "# post"), "posts in the last day")
	same("state open", home.Find("#open-tasks h2"), "#")
	for _, space := range wire.Spaces() {
		same("space "+string(space), home.Find(`#spaces [href="/s/`+string(space)+`"] span`), "#")
	}
	for _, state := range []string{"open", "blocked", "claimed", "submitted", "done", "failed"} {
		same("state "+state, board.Find("#column-"+state+" h2"), "#")
	}

	tags := page(r.t, &r.Site, "/tags")
	for _, tag := range []string{"go", "ci"} {
		same("tag "+tag, tags.Find(`.tag-index [href="/tags?tag=`+tag+`"]`), "#")
	}
	for _, member := range r.members {
		record := page(r.t, &r.Site, "/u/"+member.Handle).Find("#record")
		for kind, line := range recordLines() {
			same(kind+" "+member.Handle, record, line)
		}
	}
}

func (r *recount) compareQueue() {
	queue := page(r.t, r.moderator, "/admin")
	assert.Equal(r.t, queue.Find("article").Length(), numberIn(queue.Find("#waiting"), "#"), "posts in the queue")
}
