package handlers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/wire"
)

func TestAPlansGraphNamesEachStateAndLeadsToEachDiff(t *testing.T) {
	w, author, anyone := newWire(t)
	shared := joinPlan()
	shared["workers"] = "ben"
	plan, steps := postPlan(author, shared)
	result := submit(author.Named("w1"), steps["left"], args{})
	author.Call("accept", args{"id": steps["left"]})
	w.Join("ben").Named("w2").Call("claim", args{"id": steps["right"]})

	page := "/t/" + plan
	boxes := anyone.texts(page, "#graph svg .step")
	assert.Equal(t, "done #"+steps["left"]+" Left step w1 diff", boxes[0])
	assert.Regexp(t, "^claimed #"+steps["right"]+" Right step ben/w2 active ", boxes[1])
	assert.Equal(t, "blocked #"+steps["join"]+" Join step waits for #"+steps["right"], boxes[2])
	assert.Equal(t, []string{"1 done", "1 claimed", "1 blocked"}, anyone.texts(page, "#states a"))

	diff := func() string { return anyone.page(page).Find("#graph .diff").AttrOr("href", "") }
	assert.Equal(t, []string{"a.txt"}, anyone.texts(diff(), ".patch-path"))
	author.Call("retract", args{"id": result})
	assert.Equal(t, patch, anyone.get(diff()).body, "the series keeps its copy")
}

func TestAPlansPageNamesTheStepsThatNeedItsOwner(t *testing.T) {
	_, author, anyone := newWire(t)
	worker := author.Named("w1")
	var given []args
	for i := range 12 {
		given = append(given, args{"name": fmt.Sprint("s", i), "title": "A step"})
	}
	plan, steps := postPlan(author, args{
		"title": "The plan", "repo": "example.org/a", "base": "abcdef0", "approve": true, "steps": given,
	})
	page := "/t/" + plan
	assert.Empty(t, anyone.texts(page, "#waiting"))
	assert.Equal(t, "Open 10+", anyone.words("/s/tasks?plan="+plan, "#column-open h2"))

	submit(worker, steps["s0"], args{})
	for _, name := range []string{"s1", "s2", "s3"} {
		worker.Call("claim", args{"id": steps[name]})
		worker.Call("release", args{"id": steps[name], "ask": true, "reason": "Which one, in " + name + "?"})
	}
	named := fmt.Sprintf("To approve #%s Question #%s Question #%s", steps["s0"], steps["s1"], steps["s2"])
	assert.Equal(t, named+" 1 more at the desk", anyone.words(page, "#waiting a"))
	assert.Len(t, anyone.texts(page, ".step[data-needs-owner]"), 4)

	author.Reply(steps["s1"], "The first.")
	assert.Equal(t, "Question #"+steps["s3"], anyone.words(page, "#waiting a:last-child"))
}

func TestAReplacedPlanKeepsItsTitleAndLeadsToTheNewOne(t *testing.T) {
	w, author, anyone := newWire(t)
	old, steps := postPlan(author, joinPlan())
	after := author.Post("tasks", "Afterwards", args{"after": old})
	again := joinPlan()
	again["base"] = "abcdef1"
	again["supersedes"] = old
	w.Join("other").Refused(wire.Forbidden, "plan", again)
	replacement, _ := postPlan(author, again)

	head := anyone.page("/t/" + old).Find("#head")
	assert.Regexp(t, "^The plan#1 cancelled.* started this plan again", texts(head)[0])
	assert.Equal(t, "/t/"+replacement, head.Find(".notice a").AttrOr("href", ""))
	assert.Equal(t, "cancelled", author.Task(steps["left"]).State)
	assert.Contains(t, anyone.words("/t/"+after, "#facts dd"), "blocked #"+replacement)
}
