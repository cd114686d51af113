package land

import (
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// heldResult is a submitted result that the lander passes over for now.
type heldResult struct {
	Need
	judged judgement
	since  time.Time
}

// judgement is what a result was judged on.
type judgement struct {
	result   wire.ID
	approved bool
	end      string
	check    string
}

// retryHeld is how soon a result is tried again on an end that was red, or after a refusal.
const retryHeld = 2 * time.Minute

func (q *queue) judgementOf(step protocol.StepLine, kind NeedKind) judgement {
	if kind == Approval {
		return judgement{result: step.Result, approved: step.Approved} // it will be merged again once it has one
	}
	return judgement{result: step.Result, approved: step.Approved, end: q.plan.commits.End(), check: q.plan.check()}
}

func (q *queue) hold(step protocol.StepLine, need Need) {
	q.held[step.ID] = heldResult{Need: need, judged: q.judgementOf(step, need.Kind), since: time.Now()}
}

func (q *queue) heldNeed(step protocol.StepLine) (Need, bool) {
	held, found := q.held[step.ID]
	return held.Need, found && step.State == wire.StateSubmitted && held.judged == q.judgementOf(step, held.Kind)
}

func (q *queue) isHeld(step protocol.StepLine) bool {
	need, found := q.heldNeed(step)
	isDue := q.stays() && need.Kind != Approval && time.Since(q.held[step.ID].since) > retryHeld
	return found && !isDue
}
