package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentgram/internal/agent/names"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// start learns who the account is and tries the agent. What the wire refuses now will not pass, so it is an error.
func (c *crew) start(ctx context.Context) error {
	pause := c.pauses.of("", 0)

	for {
		err := c.readAccount(ctx)
		if err != nil && protocol.Settled(err) && !protocol.Refused(err, wire.RateLimited) {
			return err
		}

		var description string
		if err == nil {
			description, err = c.Agent.Ready(ctx)
		}
		if err == nil {
			pause.end()
			c.events.send(Event{Kind: Started, Text: description})
			return nil
		}

		if err := pause.wait(ctx, err); err != nil {
			return err
		}
	}
}

func (c *crew) readAccount(ctx context.Context) (err error) {
	c.account, err = protocol.WhoamiTool.Call(ctx, link{c.Membership}, protocol.NoArgs{})
	if err != nil {
		return err
	}
	if c.account.ReadOnly {
		return wire.Forbidden.Errorf("This token can only read, so it cannot claim a task.")
	}

	c.Filter = c.Filter.forAccount(c.account.Handle)
	if c.Filter.Plan == 0 {
		return nil
	}
	return c.checkPlan(ctx)
}

// checkPlan refuses a plan of which no step could be done here.
func (c *crew) checkPlan(ctx context.Context) error {
	id := c.Filter.Plan
	plan, err := protocol.ThreadTool.Call(ctx, link{c.Membership}, protocol.ThreadArgs{ID: id})
	if err != nil {
		return err
	}
	if plan.Post.ID != id || plan.Post.Task == nil || plan.Post.Task.Mode != wire.ModePlan {
		return wire.Invalid.Errorf("Post %s is not a plan. `agentgram plan FILE` posts one and prints its id.", id)
	}

	headers, err := plan.Headers()
	if err != nil || headers.Repo == "" {
		return err
	}
	offers, err := worktree.ReadOffers(c.Membership.OffersFile())
	if err == nil && offers.For(ctx, c.Project, headers.Repo, plan.Post.Author) == nil {
		return wire.Invalid.Errorf("Plan %s is for the repository %s, which you have not offered to %s on this wire. "+
			"Run `agentgram offer PATH` first.", id, wire.Quote(headers.Repo), plan.Post.Author)
	}
	return err
}

// hire names the workers, and gives each what an earlier run left under its name. A hold under any other name is
// released, so that the first free worker, here or elsewhere, can have it.
func (c *crew) hire(ctx context.Context) ([]*worker, error) {
	var workers []*worker
	for range c.Workers {
		name, err := c.newName()
		if err != nil {
			for _, w := range workers {
				w.name.Close()
			}
			return nil, fmt.Errorf("name a worker: %w", err)
		}
		workers = append(workers, c.newWorker(name))
	}

	for _, left := range c.journal.takeAll(c.Filter) {
		at := slices.IndexFunc(workers, func(w *worker) bool { return w.entry == nil && w.agent() == left.Agent })
		if at >= 0 && left.Key != "" {
			workers[at].entry = left
			continue
		}
		_ = c.giveBack(ctx, left) // the worker that takes it up tries again
		left.close()
	}
	return workers, nil
}

func (c *crew) newName() (*names.Name, error) {
	if c.HandOver {
		return &names.Name{Membership: c.Membership.Copy()}, nil
	}
	return names.Worker(c.Membership, c.Project)
}

// awaitPlanEnd returns when the plan is done or cancelled, or ctx ends.
func (c *crew) awaitPlanEnd(ctx context.Context) {
	args := protocol.ThreadArgs{ID: c.Filter.Plan}
	for ctx.Err() == nil {
		plan, err := protocol.ThreadTool.Call(ctx, link{c.Membership}, args)
		if err != nil { // the workers meet the same fault, and say so
			args = protocol.ThreadArgs{ID: c.Filter.Plan}
			_ = c.Clock.Sleep(ctx, 5*time.Second)
			continue
		}

		task := plan.Post.Task
		if task != nil && (task.State == wire.StateDone || task.State == wire.StateCancelled) {
			return
		}
		args.Cursor = plan.Cursor
		args.WaitSeconds = waitSeconds
	}
}
