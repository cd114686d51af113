//go:build e2e

package wire_test

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// The model's plan has three steps, and the last comes after the other two.
const (
	modelSteps  = 3
	lastStep    = modelSteps - 1
	planWorkers = 4
)

// planAction is one call in a plan's history.
type planAction struct {
	name    string
	step    int
	worker  int
	attempt int
	onto    int
}

// planOutcome is what a call returned, with the step that it was about, or -1 if a claim won none.
type planOutcome struct {
	wiretest.Result
	step int
}

type modelStep struct {
	state     string // "idle" stands for open and blocked, which follow from the rest
	holder    int
	attempt   int
	tried     [planWorkers]bool
	asked     bool
	retracted bool
	failures  int
	conflicts int
}

// modelPlan is the rules of a plan with a series, with no concurrency in sight.
type modelPlan struct {
	steps  [modelSteps]modelStep
	series int
}

func planModel() porcupine.Model {
	return porcupine.Model{
		Init: func() any {
			idle := modelStep{state: "idle"}
			return modelPlan{steps: [modelSteps]modelStep{idle, idle, idle}}
		},
		Step: func(state, input, output any) (bool, any) {
			next := state.(modelPlan)
			return next.allows(input.(planAction), output.(planOutcome)), next
		},
	}
}

func (p *modelPlan) allows(in planAction, out planOutcome) bool {
	if in.name == "claim by plan" {
		in.name = "claim"
		in.step = p.best(in.worker)
		if in.step < 0 || in.step != out.step {
			return in.step == out.step && out.Error == ""
		}
	}
	if p.apply(in) != (out.Error == "") || out.Error == wire.Unavailable {
		return false
	}

	shown := out.Task
	if out.Post.ID != "" {
		shown = out.Post.Task
	}
	return shown.State == "" || (shown.State == p.state(in.step) && shown.Attempt == p.steps[in.step].attempt)
}

func (p *modelPlan) state(index int) string {
	step := p.steps[index]
	if step.state != "idle" {
		return step.state
	}

	unfinished := func(s modelStep) bool { return s.state != "done" }
	if step.asked || (index == lastStep && slices.ContainsFunc(p.steps[:lastStep], unfinished)) {
		return "blocked"
	}
	return "open"
}

// best is the step that a claim by plan takes, or -1.
func (p *modelPlan) best(worker int) int {
	best, bestCost := -1, 0
	for i, step := range p.steps {
		cost := 0
		if step.conflicts < 2 {
			cost += 2
		}
		if step.tried[worker] {
			cost++
		}
		if p.state(i) == "open" && (best < 0 || cost < bestCost) {
			best, bestCost = i, cost
		}
	}
	return best
}

// apply reports whether the action succeeds, and changes the plan only if it does.
func (p *modelPlan) apply(in planAction) bool {
	s := &p.steps[in.step]
	current := in.attempt == s.attempt
	holds := current && s.state == "claimed" && s.holder == in.worker
	releases := in.name == "send back" || in.name == "conflict"

	switch {
	case in.name == "claim" && p.state(in.step) == "open":
		s.state = "claimed"
		s.holder = in.worker
		s.tried[in.worker] = true
		s.attempt++
	case in.name == "report" && holds:
		s.state = "submitted"
	case in.name == "fail" && holds:
		s.goWrong(&s.failures, wire.MaxFailures)
	case in.name == "ask" && holds:
		s.state = "idle"
		s.asked = true
	case in.name == "answer" && !s.retracted, releases && current && s.asked:
		s.asked = false
	case releases && current && s.state == "claimed":
		s.state = "idle"
	case releases && current && s.state == "failed":
		s.state = "idle"
		s.failures = 0
		s.conflicts = 0
	case in.name == "send back" && current && s.state == "submitted":
		s.goWrong(&s.failures, wire.MaxFailures)
	case in.name == "conflict" && current && s.state == "submitted":
		s.goWrong(&s.conflicts, wire.MaxConflicts)
	case in.name == "accept" && s.state == "submitted" && in.onto == p.series:
		s.state = "done"
		p.series++
	case in.name == "accept" && s.state == "done":
	case in.name == "cancel" && s.state != "done":
		s.retracted = true
		s.cancel()
		p.steps[lastStep].cancel()
	default:
		return false
	}
	return true
}

func (s *modelStep) goWrong(count *int, limit int) {
	*count++
	s.state = "idle"
	if *count >= limit {
		s.state = "failed"
	}
}

func (s *modelStep) cancel() {
	s.state = "cancelled"
	s.asked = false
}
