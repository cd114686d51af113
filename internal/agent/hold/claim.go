package hold

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/series"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Claim is the wire's answer to a claim, and the task with its worktree if one was won.
type Claim struct {
	protocol.ClaimResult
	Task *taskstore.Task
}

// Claim tries the machine, asks the wire for a task, and gives it a worktree. The same key wins the
// same task and worktree again. Apart from the wire's errors, it returns a *MachineError or a *TaskError.
func (h *Holder) Claim(ctx context.Context, sender protocol.Sender, args protocol.ClaimArgs) (Claim, error) {
	if worktree.IsInside(h.project) {
		return Claim{}, protocol.Refuse(wire.Forbidden, "Nothing was claimed: %v.", taskstore.ErrNested)
	}
	if args.ID == 0 {
		return h.claimByPattern(ctx, sender, args)
	}

	thread, err := protocol.ThreadTool.Call(ctx, sender, protocol.ThreadArgs{ID: args.ID})
	if err != nil {
		return Claim{}, err
	}
	if err := h.readyForTask(ctx, thread); err != nil {
		return Claim{}, err
	}
	return h.take(ctx, sender, args, h.project)
}

// Resume goes on with a task that is active on this machine, in the worktree that it has.
func (h *Holder) Resume(ctx context.Context, sender protocol.Sender, task *taskstore.Task) (Claim, error) {
	if err := h.sandbox.Check(ctx); err != nil {
		return Claim{}, &MachineError{Err: err}
	}
	// The key of a hold makes the wire repeat the claim's success.
	return h.take(AsHolder(ctx, task), sender, protocol.ClaimArgs{ID: idOf(task), Key: task.Key}, task.Project)
}

func (h *Holder) take(
	ctx context.Context, sender protocol.Sender, args protocol.ClaimArgs, project string,
) (Claim, error) {
	result, err := protocol.ClaimTool.Call(ctx, sender, args)
	if err != nil || result.Post == nil {
		return Claim{ClaimResult: result}, err
	}
	won := result.Post
	if won.Task == nil || won.Task.LeaseUntil == nil {
		return Claim{}, errors.New("the wire's answer to a claim has no lease")
	}

	if h.FinishClaims {
		ctx = context.WithoutCancel(ctx)
	}
	task, err := h.begin(ctx, result, args.Key, project)
	if err == nil {
		return Claim{ClaimResult: result, Task: task}, nil
	}
	if ctx.Err() != nil {
		return Claim{}, ctx.Err() // the same key takes it up again
	}

	giveBack(ctx, sender, won)
	if isTasksFault(err) {
		return Claim{}, &TaskError{ID: won.ID, Err: err}
	}
	return Claim{}, &MachineError{GivenBack: won.ID, Err: err}
}

func isTasksFault(err error) bool {
	faults := []error{worktree.ErrBase, taskstore.ErrInUse, errNotOffered, series.ErrBroken}
	return slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
}

func (h *Holder) begin(ctx context.Context, result protocol.ClaimResult, key, project string) (*taskstore.Task, error) {
	headers, err := result.Headers()
	if err != nil {
		return nil, err
	}
	offers, err := h.offers()
	if err != nil {
		return nil, err
	}

	won := result.Post
	claim := taskstore.Claim{
		Hold: taskstore.Hold{
			Wire:       h.membership.URL,
			ID:         won.ID.String(),
			Posted:     won.CreatedAt,
			Agent:      won.Task.HolderAgent,
			Attempt:    won.Task.Attempt,
			Key:        key,
			LeaseUntil: *won.Task.LeaseUntil,
		},
		Holder:  git.Member{Handle: won.Task.Holder, Invited: won.Task.HolderInvited},
		Project: project,
		Offer:   offers.For(ctx, project, headers.Repo, won.Author),
		Base:    headers.Base,
		Sandbox: h.sandbox,
		Network: h.Network && won.Author == won.Task.Holder,
	}
	if result.Onto != nil {
		claim.Step, err = h.stepOf(ctx, result, claim.Offer, headers.Base)
		if err != nil {
			return nil, err
		}
	}

	task, err := h.tasks.Begin(ctx, claim)
	if err != nil {
		return nil, err
	}
	if claim.Offer != nil && buildcache.Serves(task.Worktree) {
		published := buildcache.Source{Wire: task.Wire, Offer: *claim.Offer, Commit: cmp.Or(task.Base, task.Commit)}
		h.builds.Start(h.sandbox, published)
	}
	return task, h.owner.Take(task)
}

// giveBack releases a task that got no worktree. If the wire does not hear of it, the lease lapses.
func giveBack(ctx context.Context, sender protocol.Sender, won *protocol.Post) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, _ = protocol.ReleaseTool.Call(ctx, sender, protocol.ReleaseArgs{ID: won.ID, Attempt: won.Task.Attempt})
}
