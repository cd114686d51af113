package hold

import (
	"context"
	"fmt"
	"log/slog"

	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Release gives a task back and puts its worktree away. A hold that the wire has already ended is no error.
// If the wire refuses the reason or the usage in args, the task is still held.
func (h *Holder) Release(
	ctx context.Context, sender protocol.Sender, task *taskstore.Task, args protocol.ReleaseArgs,
) error {
	saysMore := args.Reason != "" || args.Ask || args.Usage != nil
	args.ID = idOf(task)
	args.Attempt = task.Attempt

	_, err := protocol.ReleaseTool.Call(AsHolder(ctx, task), sender, args)
	isStillHeld := saysMore && (protocol.Refused(err, wire.Invalid) || protocol.Refused(err, wire.RateLimited))
	if isStillHeld || !protocol.Settled(err) {
		return err
	}
	return h.putAway(ctx, task, "")
}

// PutAway is for a task whose hold the caller has ended on the wire. It returns a note for the agent.
func (h *Holder) PutAway(ctx context.Context, task *taskstore.Task) string {
	return putAwayNote(h.putAway(ctx, task, ""))
}

// putAway ends a task here, and deletes its worktree if sent is all the work in it.
func (h *Holder) putAway(ctx context.Context, task *taskstore.Task, sent string) error {
	defer h.owner.Drop(task)
	if err := h.tasks.End(task); err != nil {
		return err
	}

	if err := h.tasks.Prune(ctx, h.sandbox, task, sent); err != nil {
		slog.Warn("a finished worktree is kept whole", "task", task.ID, "error", err)
	}
	return nil
}

func putAwayNote(err error) string {
	if err != nil {
		return fmt.Sprintf("The worktree could not be put away: %v", err)
	}
	return "The worktree has been put away. Your next claim gives you another."
}
