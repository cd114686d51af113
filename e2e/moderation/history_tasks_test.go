//go:build e2e

package moderation_test

import (
	"encoding/json"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// postPlan posts a plan of two steps, one after the other.
func (h *history) postPlan(by *wiretest.Client) {
	plan := written{mark: h.newMark(), kind: wire.KindRoot, space: "tasks", tag: "go", author: by.Handle, isPlan: true}
	marks := []string{h.newMark(), h.newMark()}
	steps := []args{
		{"name": marks[0], "title": "A step", "body": marks[0]},
		{"name": marks[1], "title": "Another step", "body": marks[1], "after": marks[:1]},
	}
	given := args{"title": "A plan", "body": plan.mark, "tags": plan.tag, "workers": "anyone", "steps": steps}
	result, done := h.try(by, "plan", given)
	if !done {
		return
	}

	var posted struct{ Steps map[string]string }
	require.NoError(h.t, json.Unmarshal([]byte(result.JSON), &posted))
	plan.id = result.ID
	plan.thread = result.ID
	h.posts = append(h.posts, plan)

	for _, mark := range marks {
		step := plan
		step.id = posted.Steps[mark]
		step.thread = step.id
		step.mark = mark
		step.plan = plan.id
		step.isPlan = false
		h.posts = append(h.posts, step)
	}
}

// release has a task's author take it from its holder, send its result back, or try it again.
func (h *history) release(task written) {
	before := h.Anonymous().Task(task.id)
	_, done := h.try(h.member(task.author), "release", args{"id": task.id, "attempt": before.Attempt})
	if done && (before.State == "submitted" || before.State == "done") {
		h.ended["rejected "+before.Holder]++
	}
}

// undoWork has a task done, and then its result rejected or retracted.
func (h *history) undoWork(by *wiretest.Client, task written) {
	h.work(by, task)

	status := h.Anonymous().Task(task.id)
	if status.Result != "" && pick(h, true, false) {
		h.try(h.member(status.Holder), "retract", args{"id": status.Result})
	} else {
		h.release(task)
	}
}

// passADay lets every lease and every award run out.
func (h *history) passADay() {
	const mostDays = 5 // the moderator's sign-in lasts seven
	if h.days == mostDays {
		return
	}

	for _, p := range h.posts {
		if p.space != "tasks" || p.isPlan {
			continue
		}

		switch status := h.Anonymous().Task(p.id); {
		case status.AwaitsClaim:
			h.ended["untaken "+status.Holder]++
		case status.State == "claimed":
			h.ended["lapsed "+status.Holder]++
		}
	}

	h.Advance(26 * time.Hour)
	h.days++
	h.earlier = len(h.posts)
	h.happened = append(h.happened, "a day passes")
}
