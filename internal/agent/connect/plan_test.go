package connect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStepsPlanQuestionFeedbackAndUsagePassThrough(t *testing.T) {
	m := newMachine(t)
	steps := []args{{"name": "cart", "title": "Add the cart", "check": "make cart"}}
	plan := m.ben.Call("plan", args{"title": "Shop", "body": "Use cents.", "workers": "anyone", "steps": steps}).ID
	m.ben.Post("tasks", "Urgent, but in no plan", args{"priority": "high"})
	a := m.start()

	first := a.call("claim", args{"plan": plan})
	require.True(t, first.Claimed)
	step := first.Post.ID
	assert.Contains(t, first.JSON, "Use cents.")
	assert.Contains(t, first.JSON, "make cart")

	asked := a.call("release", args{"id": step, "ask": true, "reason": "Which currency?", "usage": args{"tokens": 30}})
	assert.Contains(t, asked.JSON, `"question":`)
	m.ben.Reply(step, "Euros.")

	assert.Regexp(t, `"feedback":.*Which currency.*Euros`, a.call("claim", args{"plan": plan}).JSON)
	reported := a.call("report", args{"id": step, "result": "Done.", "usage": args{"tokens": 12, "cost_usd": 0.5}})
	assert.Contains(t, reported.JSON, `"usage":{"tokens":42,"cost_usd":0.5}`)
}
