package land

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"agentgram/internal/agent/check"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// take lands a submitted step, sends it back, or holds it for the owner.
func (q *queue) take(ctx context.Context, step protocol.StepLine) error {
	r, err := readResult(ctx, q.Membership, step)
	if errors.Is(err, errWithdrawn) {
		q.hold(step, q.stuck(step, err.Error()))
		return nil
	}
	if r == nil || err != nil {
		return err
	}

	rejected, err := r.merge(ctx, q.cache, q.plan.commits)
	if err != nil {
		return err
	}
	if rejected != nil {
		return q.sendBack(ctx, r, rejected)
	}

	why, err := q.whyApprove(ctx, r)
	if err != nil {
		return err
	}
	if why != "" && !step.Approved {
		q.hold(step, q.approval(r, why))
		q.askApproval(ctx, step)
		return nil
	}
	return q.checkAndAccept(ctx, r)
}

func (q *queue) checkAndAccept(ctx context.Context, r *result) error {
	planCheck := q.plan.check()
	if q.RedBase {
		planCheck = ""
	}
	isOwn := r.post.Author == q.plan.Post.Author

	for _, command := range slices.Compact([]string{r.check, planCheck}) {
		if command == "" {
			continue
		}
		q.emit(Event{Kind: Checking, Step: r.step.ID, Name: r.step.Name, Text: command})
		if err := q.warm(ctx, cmp.Or(q.plan.check(), command)); err != nil {
			return err
		}

		outcome, err := q.runTwice(ctx, q.checkOf(command, isOwn), r.commit)
		if err != nil {
			return err
		}
		if !outcome.Passed {
			return q.blame(ctx, r, outcome, q.checkOf(planCheck, isOwn))
		}
	}
	return q.accept(ctx, r)
}

// blame sends a red result back, unless the plan's check is red without it too.
func (q *queue) blame(ctx context.Context, r *result, outcome check.Outcome, planCheck check.Check) error {
	if planCheck.Command == "" {
		return q.sendBack(ctx, r, red(outcome))
	}

	alone, err := q.runTwice(ctx, planCheck, q.plan.commits.End())
	if err != nil {
		return err
	}
	if alone.Passed {
		return q.sendBack(ctx, r, red(outcome))
	}
	q.hold(r.step, q.redEnd(r.step, alone))
	return nil
}

func (q *queue) checkOf(command string, isOwn bool) check.Check {
	return check.Check{Command: command, Timeout: q.CheckTimeout, Network: q.Network && isOwn}
}

func (q *queue) warm(ctx context.Context, command string) error {
	if command == "" {
		return nil
	}
	return q.bench.Warm(ctx, q.checkOf(command, true))
}

// runTwice repeats a red check once, so that a flaky test costs no attempt.
func (q *queue) runTwice(ctx context.Context, c check.Check, commit string) (check.Outcome, error) {
	outcome, err := q.bench.Run(ctx, c, commit)
	if err != nil || outcome.Passed {
		return outcome, err
	}
	return q.bench.Run(ctx, c, commit)
}

// stillStands tells whether what a result was judged on is still so. A check can take long.
func (q *queue) stillStands(ctx context.Context, r *result) (bool, error) {
	now, err := protocol.ThreadTool.Call(ctx, q.Membership, protocol.ThreadArgs{ID: q.Plan})
	if err != nil {
		return false, err
	}

	hasTurn := slices.ContainsFunc(q.turns.mayLand(now), func(step protocol.StepLine) bool {
		return step.ID == r.step.ID && step.Result == r.step.Result && step.Approved == r.step.Approved
	})
	return hasTurn && len(now.Series) == len(q.plan.Series) && now.PlanHeaders().Check == q.plan.check(), nil
}

func (q *queue) accept(ctx context.Context, r *result) error {
	stands, err := q.stillStands(ctx, r)
	if !stands {
		return err
	}

	_, err = protocol.AcceptTool.Call(ctx, q.Membership, protocol.AcceptArgs{
		ID:      r.step.ID,
		Attempt: r.step.Attempt,
		Patch:   cmp.Or(r.entry, wire.NoPatch),
		Onto:    new(len(q.plan.Series)),
	})
	if protocol.Refused(err, wire.Invalid) {
		return q.sendBack(ctx, r, refused(err))
	}
	return q.holdIfRefused(r, err)
}

func (q *queue) sendBack(ctx context.Context, r *result, why *rejection) error {
	stands, err := q.stillStands(ctx, r)
	if !stands {
		return err
	}

	args := protocol.ReleaseArgs{ID: r.step.ID, Attempt: r.step.Attempt, Reason: why.reason(), Conflict: why.isConflict}
	_, err = protocol.ReleaseTool.Call(ctx, q.Membership, args)
	if protocol.Refused(err, wire.Invalid) {
		args.Reason = why.cause // the detail is too long for this wire, or looks like a secret
		_, err = protocol.ReleaseTool.Call(ctx, q.Membership, args)
	}
	if err == nil {
		q.emit(Event{Kind: SentBack, Step: r.step.ID, Name: r.step.Name, Text: why.line()})
	}
	return q.holdIfRefused(r, err)
}

// holdIfRefused keeps a refusal from being repeated. Usually another lander was first, and the hold then lapses
// as soon as the plan is read again.
func (q *queue) holdIfRefused(r *result, err error) error {
	if err == nil || !isFinal(err) {
		return err
	}
	q.hold(r.step, q.stuck(r.step, "the wire says: "+err.Error()))
	return nil
}
