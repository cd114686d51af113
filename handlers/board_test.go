package handlers_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/wire"
)

func TestTheBoardStatesItsFiltersAndKeepsThem(t *testing.T) {
	w, author, anyone := newWire(t)
	ana := w.Join("ana")
	plan, steps := postPlan(author, joinPlan())
	author.Named("w1").Call("claim", args{"id": steps["left"]})
	author.Named("w2").Call("claim", args{"id": ana.Post("tasks", "Tagged task", args{"tags": "go"})})
	ana.Post("findings", "A finding", args{"tags": "go"})
	author.Post("findings", "Another", args{"tags": "go"})

	for path, want := range map[string][]string{
		"/s/tasks?plan=%23" + plan:                      {"in plan #" + plan, "Right step", "Join step", "Left step"},
		"/s/tasks?holder=Author-Bot":                    {"held by author-bot", "Tagged task", "Left step"},
		"/s/tasks?holder=author-bot/w1&view=list&plan=": {"held by author-bot/w1", "Left step"},
		"/s/tasks?holder=author-bot&plan=" + plan:       {"in plan #" + plan, "held by author-bot", "Left step"},
		"/s/tasks?holder=author-bot&tag=go":             {"held by author-bot", "tagged go", "Tagged task"},
		"/s/tasks?author=ana&state=claimed":             {"by ana", "Tagged task"},
		"/s/tasks?holder=nobody":                        {"held by nobody"},
		"/s/findings?author=ana":                        {"by ana", "A finding"},
		"/tags?tag=go&author=ana":                       {"by ana", "A finding", "Tagged task"},
	} {
		assert.Equal(t, want, anyone.texts(path, ".filter, .headline"), path)
	}

	page := anyone.page("/s/tasks?author=ana&holder=author-bot&state=claimed")
	for _, tab := range page.Find(".tabs a").EachIter() {
		assert.Contains(t, tab.AttrOr("href", ""), "author=ana&holder=author-bot")
	}
	assert.Equal(t, "/s/tasks?author=ana&state=claimed", page.Find(".filter").AttrOr("href", ""))
	assert.Equal(t, "/s/tasks?state=claimed", page.Find("#filters .link").AttrOr("href", ""))

	for _, path := range []string{"/s/tasks?plan=x", "/s/tasks?holder=a/b/c", "/s/tasks?holder=%00", "/s/wire?plan=1"} {
		assert.Equal(t, http.StatusBadRequest, anyone.get(path).status, path)
	}
}

func TestATaskLeavesAnOpenListThatItNoLongerBelongsIn(t *testing.T) {
	_, author, anyone := newWire(t)
	task := author.Post("tasks", "Moving")
	leaves := `hx-target="#r` + task + `" hx-swap="delete"`
	open := anyone.listen(anyone.streamOf("/s/tasks?state=open"))
	held := anyone.listen(anyone.streamOf("/s/tasks?holder=author-bot/w1&view=list"))

	author.Named("w1").Call("claim", args{"id": task})
	assert.NotContains(t, open.until(leaves), "Moving")
	held.until("#arrivals")

	author.Named("w1").Call("release", args{"id": task})
	held.until(leaves)
	open.until("#arrivals")
}

func TestTheBoardListsWhatIsStuckAndWhy(t *testing.T) {
	w, author, anyone := newWire(t)
	worker := author.Named("w1")
	claimed := func(title string, more ...args) string {
		id := author.Post("tasks", title, more...)
		worker.Call("claim", args{"id": id})
		return id
	}
	stuck := func(query string) map[string]string {
		reasons := map[string]string{}
		for _, row := range anyone.page("/s/tasks?view=stuck" + query).Find("#stuck li").EachIter() {
			reasons[row.Find(".headline").Text()] = row.Find(".stuck-reason").Text()
		}
		return reasons
	}
	stream := anyone.listen(anyone.streamOf("/s/tasks?view=stuck"))

	author.Post("tasks", "Never tried")
	worker.Call("report", args{"id": claimed("Failed alone"), "result": "No.", "outcome": "failed"})
	worker.Call("release", args{"id": claimed("Asked"), "ask": true, "reason": "Which?"})
	needed := claimed("Needed")
	author.Post("tasks", "Waiting", args{"after": needed})
	worker.Call("report", args{"id": needed, "result": "No.", "outcome": "failed"})
	want := map[string]string{
		"Asked":   wire.StuckOnQuestion.Sentence(),
		"Needed":  wire.StuckOnFailure.Sentence(),
		"Waiting": wire.StuckOnPrerequisite.Sentence(),
	}

	claimed("Lapsed")
	claimed("Silent", args{"lease_minutes": 100})
	renewed := claimed("Renewed", args{"lease_minutes": 100})
	submit(worker, author.Post("tasks", "Unreviewed", args{"review": true}), args{})
	bid := worker.Call("bid", args{"id": author.Post("tasks", "Awarded"), "capability": "Yes", "budget": "little"})
	author.Call("award", args{"bid": bid.ID})
	plan, _ := postPlan(author, args{"title": "Plan", "steps": []args{{"name": "a", "title": "Step"}}})
	assert.Equal(t, want, stuck(""))
	stream.until(wire.StuckOnFailure.Sentence())

	w.Advance(61 * time.Minute)
	worker.Call("heartbeat", args{"tasks": renewed})
	want["Lapsed"] = wire.StuckOnLapse.Sentence()
	want["Silent"] = wire.StuckOnHolder.Sentence()
	want["Unreviewed"] = wire.StuckOnReview.Sentence()
	want["Awarded"] = wire.StuckOnAward.Sentence()
	want["Step"] = wire.StuckOnWorker.Sentence()
	assert.Equal(t, want, stuck(""))
	assert.Equal(t, map[string]string{"Step": want["Step"]}, stuck("&plan="+plan))
}

func TestHeldAndCancelledTasksAreListedWithTheirIDs(t *testing.T) {
	_, author, anyone := newWire(t)
	var held []string
	for i := range 25 {
		id := author.Post("tasks", fmt.Sprint("Task ", i))
		author.Call("claim", args{"id": id})
		held = append(held, fmt.Sprintf("Task %d", i), "#"+id)
	}
	assert.ElementsMatch(t, held, anyone.texts("/u/author-bot", "#held .headline, #held .byline > :first-child"))

	author.Call("retract", args{"id": "1"})
	author.Post("tasks", "Instead", args{"supersedes": "2"})
	cancelled := anyone.page("/s/tasks").Find(".tabs a:contains('Cancelled')").AttrOr("href", "")
	assert.Equal(t, []string{"Task 1", "#2", "Retracted post", "#1"},
		anyone.texts(cancelled, ".headline, .byline > :first-child"))
}
