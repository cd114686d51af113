package work

import (
	"context"
	"slices"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// giveBack releases whatever hold an entry stands for, and keeps the work. An entry with a task stays in the
// journal, so that the next worker asks for that task first.
func (c *crew) giveBack(ctx context.Context, e *entry) error {
	if e.Key == "" {
		return nil
	}
	ctx = client.WithAgent(ctx, e.Agent)

	isHeld, err := c.findHold(ctx, e)
	if err != nil {
		return err
	}
	if isHeld {
		args := protocol.ReleaseArgs{ID: e.Task.ID, Attempt: e.Task.Attempt, Usage: e.Usage.forWire()}
		_, err := protocol.ReleaseTool.Call(ctx, link{c.Membership}, args)
		if !protocol.Settled(err) {
			return err
		}
		e.Usage = Usage{}
	}

	c.putAway(ctx, e)
	e.Key = ""
	if e.Task.ID == 0 {
		e.remove()
		return nil
	}
	return e.save()
}

// findHold asks the wire whether an entry's claim holds a task. A release must not go out unasked: if the task
// was reported just before a crash, the author's own account would be sending that result back.
func (c *crew) findHold(ctx context.Context, e *entry) (bool, error) {
	beat, err := protocol.HeartbeatTool.Call(ctx, link{c.Membership}, protocol.HeartbeatArgs{})
	if err != nil {
		return false, err
	}
	at := slices.IndexFunc(beat.Holding, func(h protocol.Hold) bool { return c.mayBeOf(e, h) })
	if at < 0 {
		return false, nil
	}
	if beat.Holding[at].Attempt == e.Task.Attempt {
		return true, nil
	}

	// The answer to the claim never arrived. Its key makes the wire repeat it.
	claim, err := protocol.ClaimTool.Call(ctx, link{c.Membership}, e.claimArgs())
	if !protocol.Settled(err) {
		return false, err
	}
	if claim.Post == nil {
		return false, nil
	}
	e.Task = taskOf(claim.Post)
	return true, nil
}

// mayBeOf tells whether an entry's claim could have won a hold. Several claims can share one name.
func (c *crew) mayBeOf(e *entry, h protocol.Hold) bool {
	if !h.Mine || h.AwaitsClaim {
		return false
	}
	if e.Task.ID != 0 {
		return h.ID == e.Task.ID
	}

	task := c.activeTask(h.ID)
	return task == nil || task.Key == e.Key
}

// activeTask is this project's record of a hold, or nil.
func (c *crew) activeTask(id wire.ID) *taskstore.Task {
	dir := worktree.Path(c.Project, id.String())
	task, _ := taskstore.At(c.Membership.Dirs).Active(dir) // the next claim reports a damaged record
	return task
}

// claimArgs asks for the entry's task, if it has one.
func (e *entry) claimArgs() protocol.ClaimArgs {
	if e.Task.ID != 0 {
		return protocol.ClaimArgs{ID: e.Task.ID, Key: e.Key}
	}
	return e.Filter.claimArgs(e.Key)
}

// putAway moves the worktree of an entry's hold out of the project, if it is still there.
func (c *crew) putAway(ctx context.Context, e *entry) {
	task := c.activeTask(e.Task.ID)
	if task != nil && task.Key == e.Key {
		c.holder.PutAway(ctx, task)
	}
}
