package connect

import (
	"cmp"
	"context"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func (t *taskTools) report(ctx context.Context, args protocol.ReportArgs, next protocol.Sender) (hold.Report, error) {
	holder, task, err := t.taskToEnd(ctx, args.ID)
	if err != nil {
		return hold.Report{}, err
	}
	if task != nil {
		return holder.Report(ctx, next, task, args)
	}

	if hold.IsNoPatch(args.Patch) {
		args.Patch = ""
	}
	result, err := protocol.ReportTool.Call(ctx, next, args)
	return hold.Report{TaskResult: result}, err
}

// released is a release's result, with what became of the worktree.
type released struct {
	protocol.TaskResult
	Note string `json:"note,omitempty"`
}

// release passes on the wire's refusal, and takes a model's own attempt. A task's author calls it too.
func (t *taskTools) release(ctx context.Context, args protocol.ReleaseArgs, next protocol.Sender) (released, error) {
	holder, task, err := t.taskToEnd(ctx, args.ID)
	if protocol.Refused(err, wire.Conflict) && args.Attempt != 0 {
		return t.takeBack(ctx, args, next)
	}
	if err != nil {
		return released{}, err
	}
	if task != nil {
		args.Attempt = cmp.Or(args.Attempt, task.Attempt)
		ctx = hold.AsHolder(ctx, task)
	}
	args.Attempt, err = t.attemptToRelease(ctx, args, next)
	if err != nil {
		return released{}, err
	}

	result, err := protocol.ReleaseTool.Call(ctx, next, args)
	if err != nil || task == nil {
		return released{TaskResult: result}, err
	}
	return released{TaskResult: result, Note: holder.PutAway(ctx, task)}, nil
}

// takeBack releases the hold of another agent in this project. The call goes under the caller's own name, so the wire
// allows it only to the task's author. The worktree stays with its holder, which learns of the loss as from any author.
func (t *taskTools) takeBack(ctx context.Context, args protocol.ReleaseArgs, next protocol.Sender) (released, error) {
	guarded, err := t.isGuarded(ctx)
	if guarded {
		err = refuseGuarded("release a task that it does not hold")
	}
	if err != nil {
		return released{}, err
	}

	result, err := protocol.ReleaseTool.Call(ctx, next, args)
	return released{TaskResult: result}, err
}

// taskToEnd finds the hold that a report or a release means. With none, the call is only the wire's to judge.
func (t *taskTools) taskToEnd(ctx context.Context, id wire.ID) (*hold.Holder, *taskstore.Task, error) {
	c, err := t.callerOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	task, err := t.taskFor(c, id)

	// Once the hold is over, only its own conversation speaks for it: to any other, the task may
	// be one that has since gone to someone else.
	if task != nil && task.Finished && task.Conversation != c.id {
		task = nil
	}
	return c.holder, task, err
}
