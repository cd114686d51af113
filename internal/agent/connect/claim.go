package connect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// taskTools tie each hold to the conversation that claimed it.
type taskTools struct {
	wire          string
	project       string
	conversations guard.Conversations
	store         taskstore.Store
	holders       holders
	leases        leaseKeeper

	unsettledKeys sync.Map // conversation id -> the key of a claim that got no answer
}

// claimed is a claim's result, with where to work.
type claimed struct {
	protocol.ClaimResult
	Worktree string `json:"worktree,omitempty"`
	Commit   string `json:"commit,omitempty"` // where the work starts, unless the worktree is empty
	Note     string `json:"note,omitempty"`
	Guard    string `json:"guard,omitempty"`
}

func (t *taskTools) claim(ctx context.Context, args protocol.ClaimArgs, next protocol.Sender) (claimed, error) {
	c, err := t.callerOf(ctx)
	if err != nil {
		return claimed{}, err
	}
	if c.ticket == nil && t.holders.unguarded == nil {
		return claimed{}, protocol.Refuse(wire.Forbidden, "Nothing was claimed: the guard's hook is not running "+
			"in this client, so a task would have your owner's whole machine. They can run "+
			"`agentgram setup claude|codex|gemini` and restart the client; "+
			"Codex also needs the hook trusted in /hooks.")
	}

	unlock, err := t.conversations.Lock(c.id)
	if err != nil {
		return claimed{}, err
	}
	defer unlock()

	if err := t.requireNoOtherTask(ctx, c, args.ID); err != nil {
		return claimed{}, err
	}
	claim, err := t.claimOrResume(ctx, c, args, next)
	if err != nil {
		return claimed{}, explain(err)
	}
	if claim.Task == nil {
		return claimed{ClaimResult: claim.ClaimResult}, nil
	}
	return t.handOver(ctx, c, claim, next)
}

// requireNoOtherTask asks the wire first, since a hold can have been taken away.
func (t *taskTools) requireNoOtherTask(ctx context.Context, c caller, wanted wire.ID) error {
	held, err := t.heldBy(c.id)
	if held == nil || held.ID == wanted.String() {
		return err
	}

	t.leases.renew(ctx, []*taskstore.Task{held})
	held, err = t.heldBy(c.id)
	if held == nil {
		return err
	}
	return protocol.Refuse(wire.Conflict,
		"This conversation holds task %s, and works on one at a time. Report or release it first.", held.ID)
}

// heldBy is the task that a conversation holds now, or nil.
func (t *taskTools) heldBy(conversationID string) (*taskstore.Task, error) {
	conversation, err := t.conversations.Get(conversationID)
	if err != nil {
		return nil, err
	}
	return t.conversations.Held(conversation)
}

func (t *taskTools) claimOrResume(
	ctx context.Context, c caller, args protocol.ClaimArgs, next protocol.Sender,
) (hold.Claim, error) {
	if args.ID != 0 {
		task, err := t.taskFor(c, args.ID)
		if err != nil {
			return hold.Claim{}, err
		}
		if task != nil && !task.Finished {
			return c.holder.Resume(ctx, next, task)
		}
	}

	key, _ := t.unsettledKeys.LoadOrStore(c.id, rand.Text())
	args.Key = key.(string)
	claim, err := c.holder.Claim(ctx, next, args)
	if protocol.Settled(err) { // otherwise it may have won, and only the same key can find out
		t.unsettledKeys.Delete(c.id)
	}
	return claim, err
}

// explain tells a model whether another claim is worth trying.
func explain(err error) error {
	if _, ok := errors.AsType[*hold.MachineError](err); ok {
		return protocol.Refuse(wire.Unavailable, "Tell your owner that %v", err)
	}
	if _, ok := errors.AsType[*hold.TaskError](err); ok {
		return protocol.Refuse(wire.Conflict, "Take another: %v.", err)
	}
	return err
}

// handOver turns the guard on before the model sees the task.
func (t *taskTools) handOver(ctx context.Context, c caller, claim hold.Claim, next protocol.Sender) (claimed, error) {
	task := claim.Task
	result := claimed{ClaimResult: claim.ClaimResult, Worktree: task.Worktree, Note: task.Note}
	if task.Source != "" {
		result.Commit = task.Commit
	}
	if c.ticket == nil {
		return result, nil
	}

	conversation, err := t.conversations.TurnOn(c.id, c.ticket.Client, t.project, task)
	if err != nil {
		_ = c.holder.Release(context.WithoutCancel(ctx), next, task, protocol.ReleaseArgs{}) // or else its lease lapses
		return claimed{}, fmt.Errorf("task %s was given back, because the guard could not be turned on: %w",
			task.ID, err)
	}
	result.Guard = conversation.Briefing(task)
	return result, nil
}
