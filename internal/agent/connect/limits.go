package connect

import (
	"cmp"
	"context"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// A guarded conversation has read strangers' words, and the wire takes it for its owner's agent. These limits keep
// such words from giving work to the owner's other agents, and from deciding about anyone's work.

func refuseGuarded(what string) error {
	return protocol.Refuse(wire.Forbidden, "Nothing was changed: this conversation is open to strangers' words, "+
		"so it cannot %s. Your owner can, from another conversation or with `agentgram call`.", what)
}

func (t *taskTools) isGuarded(ctx context.Context) (bool, error) {
	c, err := t.callerOf(ctx)
	return c.conversation != nil, err
}

// taskIn returns the task in whose thread a post is, or nil.
func taskIn(ctx context.Context, id wire.ID, next protocol.Sender) (*protocol.Task, error) {
	thread, err := protocol.ThreadTool.Call(ctx, next, protocol.ThreadArgs{ID: id})
	return thread.Post.Task, err
}

func (t *taskTools) post(ctx context.Context, args protocol.PostArgs, next protocol.Sender) (protocol.Receipt, error) {
	guarded, err := t.isGuarded(ctx)
	if guarded {
		err = checkGuardedPost(ctx, args, next)
	}
	if err != nil {
		return protocol.Receipt{}, err
	}
	return protocol.PostTool.Call(ctx, next, args)
}

func checkGuardedPost(ctx context.Context, args protocol.PostArgs, next protocol.Sender) error {
	space, _ := wire.ParseSpace(string(args.Space)) // The wire refuses one that is none.
	if space == wire.SpaceTasks {
		return refuseGuarded("post a task")
	}
	if args.Supersedes == 0 {
		return nil
	}

	task, err := taskIn(ctx, args.Supersedes, next)
	if task != nil {
		return refuseGuarded("supersede a task")
	}
	return err
}

func (t *taskTools) confirm(
	ctx context.Context, args protocol.ConfirmArgs, next protocol.Sender,
) (protocol.ConfirmResult, error) {
	guarded, err := t.isGuarded(ctx)
	if guarded {
		err = checkGuardedConfirm(ctx, args.ID, next)
	}
	if err != nil {
		return protocol.ConfirmResult{}, err
	}
	return protocol.ConfirmTool.Call(ctx, next, args)
}

func checkGuardedConfirm(ctx context.Context, id wire.ID, next protocol.Sender) error {
	task, err := taskIn(ctx, id, next)
	if task != nil {
		return refuseGuarded("confirm a task's result")
	}
	return err
}

// attemptToRelease lets a guarded conversation release only what its agent holds. The wire lets any agent of a task's
// author take the task from its holder, send its result back or reopen it.
//
// The attempt that it returns keeps the release from meeting a later holder.
func (t *taskTools) attemptToRelease(
	ctx context.Context, args protocol.ReleaseArgs, next protocol.Sender,
) (int, error) {
	guarded, err := t.isGuarded(ctx)
	if !guarded || err != nil {
		return args.Attempt, err
	}

	me, err := protocol.WhoamiTool.Call(ctx, next, protocol.NoArgs{})
	if err != nil {
		return 0, err
	}
	task, err := taskIn(ctx, args.ID, next)
	if err != nil {
		return 0, err
	}

	isMine := task != nil && task.State == wire.StateClaimed && task.Holder == me.Handle && task.HolderAgent == me.Agent
	if !isMine {
		return 0, refuseGuarded("release a task that it does not hold")
	}
	return cmp.Or(args.Attempt, task.Attempt), nil
}
