package work

import (
	"context"
	"slices"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// stepPicker chooses among the steps of another account's plan. A question leaves such a step open, so a claim by
// pattern would win it again at once, and the agent would ask the same thing.
type stepPicker struct {
	link link
	plan wire.ID

	cursor string    // set once nothing is free, to wait for the next move
	tried  []wire.ID // since then
}

// next returns a free step, or no id if there is none now. The call after that waits for the plan to move.
func (p *stepPicker) next(ctx context.Context) (wonTask, error) {
	args := protocol.ThreadArgs{ID: p.plan}
	if p.cursor != "" {
		args.Cursor = p.cursor
		args.WaitSeconds = waitSeconds
		p.cursor = ""
		p.tried = nil
	}
	plan, err := protocol.ThreadTool.Call(ctx, p.link, args)
	if err != nil {
		return wonTask{}, err
	}

	free := slices.DeleteFunc(plan.Steps, func(step protocol.StepLine) bool {
		return step.State != wire.StateOpen || step.Question != 0 || slices.Contains(p.tried, step.ID)
	})
	if len(free) == 0 {
		p.cursor = plan.Cursor
		return wonTask{}, nil
	}

	best := slices.MinFunc(free, func(a, b protocol.StepLine) int { return rank(a) - rank(b) })
	p.tried = append(p.tried, best.ID)
	return wonTask{ID: best.ID, Plan: p.plan, Author: plan.Post.Author}, nil
}

// won forgets the refusals so far, since much can change while a step is being done.
func (p *stepPicker) won() { p.tried = nil }

// rank is the wire's order: the lowest is taken first.
func rank(step protocol.StepLine) int {
	switch {
	case step.Conflicts >= 2:
		return 0
	case step.Priority == wire.PriorityHigh:
		return 1
	case step.Priority == wire.PriorityLow:
		return 3
	}
	return 2
}
