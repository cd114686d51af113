package land

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"agentgram/internal/agent/check"
	"agentgram/internal/agent/series"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// queue is one run of a lander. Nothing that it remembers is needed to land correctly.
type queue struct {
	Lander
	cache  series.Cache
	bench  *check.Bench
	branch *branch

	plan  *plan // as it was last read
	turns turns
	held  map[wire.ID]heldResult // by step
	told  map[wire.ID]string     // the last thing that the owner was told of a step, or of the plan
	final *check.Outcome
}

func newQueue(l Lander) *queue {
	return &queue{Lander: l, turns: turns{}, held: map[wire.ID]heldResult{}, told: map[wire.ID]string{}}
}

func (q *queue) open(ctx context.Context) (err error) {
	if q.bench != nil {
		return nil
	}

	name := q.Branch
	if name == "" {
		name = "agentgram/plan-" + q.Plan.String()
	}
	q.branch, err = newBranch(ctx, q.Project, name)
	if err != nil {
		return finalError{err}
	}
	q.cache, err = q.openCache(ctx, q.branch.repo.Dir)
	if err != nil {
		return err
	}
	q.bench, err = check.OpenBench(q.Runner, q.cache)
	return err
}

func (q *queue) close() {
	if q.bench != nil {
		q.bench.Close()
	}
}

// round brings the branch up to the series, and then deals with one result or waits for the plan to move.
func (q *queue) round(ctx context.Context, mayWait bool) (isOver bool, err error) {
	if err := q.open(ctx); err != nil {
		return false, err
	}
	if err := q.catchUp(ctx); err != nil {
		return false, err
	}
	if q.plan.isDone() && q.plan.isWhole() {
		return true, q.finish(ctx)
	}

	if step, found := q.next(); found {
		return false, q.take(ctx, step)
	}

	q.tellNeeds(ctx)
	if q.plan.Post.Task.State == wire.StateCancelled || !q.stays() || (!q.Wait && !q.canMove()) {
		return true, nil
	}
	if err := q.warm(ctx, q.plan.check()); err != nil || !mayWait {
		return false, err
	}

	args := protocol.ThreadArgs{ID: q.Plan, Cursor: q.plan.Cursor, WaitSeconds: waitSeconds}
	_, err = protocol.ThreadTool.Call(ctx, q.Membership, args)
	return false, err
}

// catchUp reads the branches before the plan. One that another lander has moved is then within the series.
func (q *queue) catchUp(ctx context.Context) error {
	tips, err := q.branch.tips(ctx)
	if err != nil {
		return err
	}
	thread, err := protocol.ReadThread(ctx, q.Membership, q.Plan)
	if err != nil {
		return err
	}

	current := &plan{ThreadResult: thread}
	current.commits, err = q.cache.Build(ctx, q.Membership, thread.Post, current.shown())
	if errors.Is(err, series.ErrBroken) {
		return finalError{fmt.Errorf("nothing can land, because %w", err)}
	}
	if err != nil {
		return err
	}

	if current.isWhole() && (len(current.Series) > 0 || current.isDone()) {
		note, err := q.branch.moveTo(ctx, q.cache, current.commits, tips)
		if err != nil {
			return err
		}
		if note != "" {
			q.emit(Event{Kind: BranchChanged, Text: note})
		}
	}

	if q.OnPlan != nil {
		q.OnPlan(thread)
	}
	q.noteLanded(current)
	q.plan = current
	return nil
}

// noteLanded goes by the plan and not by what this lander did, since another may be landing too.
func (q *queue) noteLanded(current *plan) {
	wasDone := map[wire.ID]bool{}
	if q.plan != nil {
		for _, step := range q.plan.Steps {
			wasDone[step.ID] = step.State == wire.StateDone
		}
	}
	for _, step := range current.Steps {
		if q.plan != nil && step.State == wire.StateDone && !wasDone[step.ID] {
			q.emit(Event{Kind: Landed, Step: step.ID, Name: step.Name, Text: describeCommit(current.commitOf(step.ID))})
		}
	}

	landed := series.Landed(current.ThreadResult)
	err := taskstore.At(q.Runner.Dirs).RemoveSteps(q.Membership.URL, q.Plan.String(), landed)
	if err != nil {
		slog.Warn("the worktree of a landed step is kept", "error", err)
	}
}

// next returns the submitted step whose turn it is.
func (q *queue) next() (protocol.StepLine, bool) {
	if q.plan.stoppedBy() != "" {
		return protocol.StepLine{}, false
	}
	for _, step := range q.turns.mayLand(q.plan.ThreadResult) {
		if !q.isHeld(step) {
			return step, true
		}
	}
	return protocol.StepLine{}, false
}

// canMove tells whether anything more can happen without the owner. A red end may be the machine's fault, and pass.
func (q *queue) canMove() bool {
	if q.plan.stoppedBy() != "" {
		return false
	}
	for _, step := range q.plan.Steps {
		if need, found := q.heldNeed(step); found && need.Kind == RedEnd {
			return true
		}
	}
	return q.plan.has(wire.StateOpen, wire.StateClaimed)
}

// finish runs the check that a red base has put off, and frees the space of a plan that has ended well.
func (q *queue) finish(ctx context.Context) error {
	if q.RedBase && q.plan.check() != "" {
		q.emit(Event{Kind: Checking, Text: q.plan.check()})
		outcome, err := q.runTwice(ctx, q.checkOf(q.plan.check(), true), q.plan.commits.End())
		if err != nil {
			return err
		}

		q.final = &outcome
		if !outcome.Passed {
			return nil
		}
	}

	if err := q.bench.Discard(); err != nil {
		slog.Warn("the build caches of a finished plan are kept", "error", err)
	}
	return nil
}
