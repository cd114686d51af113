package handlers_test

import (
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
