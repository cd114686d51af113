package work

import (
	"context"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/names"
	"agentgram/internal/wire"
)

// worker takes one task after another, under a name of its own.
type worker struct {
	*crew
	name  *names.Name
	link  link
	pause *pause

	entry       *entry  // of the task that it has or is asking for
	unworkable  wire.ID // the last task that could not be given a worktree
	isDismissed bool    // the filter's one task is over
}

func (c *crew) newWorker(name *names.Name) *worker {
	w := &worker{crew: c, name: name, link: link{name.Membership}}
	w.pause = c.pauses.of(w.agent(), 0)
	return w
}

func (w *worker) agent() string { return w.name.Membership.Agent() }

func (w *worker) run(ctx context.Context) error {
	defer w.name.Close()
	defer w.leave(ctx)

	for w.budget.reserveTask() {
		for isFinished := false; !isFinished; {
			claim, err := w.awaitTask(ctx)
			if err != nil || claim.Task == nil {
				return err
			}
			if w.HandOver {
				isFinished = w.handOver(ctx, claim)
			} else {
				isFinished = w.work(ctx, claim)
			}
		}
		w.budget.finishTask()
	}
	return nil
}

// leave gives back a task that a claim won just as the run was stopped. If the wire is away, the next run does.
func (w *worker) leave(ctx context.Context) {
	if w.entry == nil {
		return
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()

	_ = w.giveBack(ctx, w.entry)
	w.entry.close()
}

// awaitTask returns no task if the run ends first.
func (w *worker) awaitTask(ctx context.Context) (hold.Claim, error) {
	ctx, cancel := whileBoth(ctx, w.budget.spending)
	defer cancel()
	if ctx.Err() == nil {
		w.events.send(Event{Kind: Idle, Worker: w.agent()})
	}

	for !w.isDismissed && w.pauses.awaitOthers(ctx) == nil {
		claim, err := w.claim(ctx)
		if ctx.Err() != nil {
			break
		}
		if claim.Task != nil {
			w.pause.end()
			return claim, nil
		}
		if isLasting(err) {
			return hold.Claim{}, err
		}

		if err == nil {
			w.pause.end()
		} else if w.pause.wait(ctx, err) != nil {
			break
		}
	}
	return hold.Claim{}, nil
}

// forget ends the entry of a task that is no longer this machine's to do.
func (w *worker) forget(ctx context.Context) {
	w.putAway(ctx, w.entry)
	w.dropEntry()
}

func (w *worker) dropEntry() {
	w.entry.remove()
	w.entry = nil
	w.isDismissed = w.Filter.Task != 0
}

// handOver leaves a hold to the agent. Until that has it, the entry stays, and its key wins the same hold again.
func (w *worker) handOver(ctx context.Context, claim hold.Claim) (isFinished bool) {
	if err := w.Agent.Work(ctx, &Job{Claim: claim}); err != nil {
		_ = w.pause.wait(ctx, err) // the next wait for a task sees that the run is over
		return false
	}
	w.dropEntry()
	return true
}
