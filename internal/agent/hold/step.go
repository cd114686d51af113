package hold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/series"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/text/patch"
	"agentgram/internal/wire"
)

var errNotOffered = errors.New("its plan's repository is not offered to the plan's author: " +
	"run `agentgram offer` in a clone of it")

// readyForPlan claims nothing unless the plan's base can be had. The wire never passes over a step, so one
// that was given back would be won again at once.
func (h *Holder) readyForPlan(ctx context.Context, sender protocol.Sender, id wire.ID) error {
	plan, err := protocol.ThreadTool.Call(ctx, sender, protocol.ThreadArgs{ID: id, MaxChars: smallPage})
	if err != nil {
		return err
	}
	headers, err := plan.Headers()
	if err != nil {
		return &MachineError{Err: err}
	}
	if headers.Repo == "" {
		return h.readyForTask(ctx, plan)
	}

	if err := h.ready(ctx); err != nil {
		return err
	}
	offers, err := h.offers()
	if err == nil {
		_, err = h.openCache(ctx, offers.For(ctx, h.project, headers.Repo, plan.Post.Author), headers.Base)
	}
	if err != nil && ctx.Err() == nil {
		return &MachineError{Err: fmt.Errorf("no step of plan %s could start: %w", id, err)}
	}
	return ctx.Err()
}

// smallPage is for a call that wants none of a thread's replies.
const smallPage = 1000

func (h *Holder) openCache(ctx context.Context, offer *worktree.Offer, base string) (series.Cache, error) {
	if offer == nil {
		return series.Cache{}, errNotOffered
	}
	return series.Open(ctx, h.membership.Dirs, h.membership.URL, *offer, base)
}

// stepOf builds the series that a step was given, and finds what its holder's account has done on it before.
func (h *Holder) stepOf(
	ctx context.Context, claim protocol.ClaimResult, offer *worktree.Offer, base string,
) (*taskstore.Step, error) {
	cache, err := h.openCache(ctx, offer, base)
	if err != nil {
		return nil, err
	}

	args := protocol.ThreadArgs{ID: claim.Post.Task.Plan, MaxChars: smallPage}
	plan, err := protocol.ThreadTool.Call(ctx, h.membership, args)
	if err != nil {
		return nil, err
	}
	onto := *claim.Onto
	if onto < 0 || onto > len(plan.Series) {
		return nil, fmt.Errorf("%w: it has %d patches, not %d", series.ErrBroken, len(plan.Series), onto)
	}
	commits, err := cache.Build(ctx, h.membership, plan.Post, plan.Series[:onto])
	if err != nil {
		return nil, err
	}

	step := &taskstore.Step{Plan: plan.Post.ID.String(), Series: cache.At(commits.End()), WarmHome: cache.WarmHome()}
	if claim.Post.Task.Attempt > 1 {
		step.Result, err = h.lastResult(ctx, claim.Post, commits)
	}
	return step, err
}

// lastResult never takes another account's patch, which would then land without an approval.
func (h *Holder) lastResult(
	ctx context.Context, step *protocol.Post, commits series.Commits,
) (taskstore.Result, error) {
	thread, err := protocol.ReadThread(ctx, h.membership, step.ID)
	if err != nil {
		return taskstore.Result{}, err
	}

	for _, post := range slices.Backward(thread.Replies) {
		isOwn := post.Author == step.Task.Holder && post.AuthorInvited == step.Task.HolderInvited
		if !isOwn || post.Kind != wire.KindResult || post.PatchBytes == 0 || post.Hidden || post.Retracted {
			continue
		}

		text, err := h.membership.Patch(ctx, post.ID)
		if errors.Is(err, client.ErrNoPatch) {
			continue // it has just been hidden
		}
		if err != nil {
			return taskstore.Result{}, err
		}
		return resultOf(post.ID, patch.Parse(text), commits), nil
	}
	return taskstore.Result{}, nil
}

func resultOf(id wire.ID, posted patch.Patch, commits series.Commits) taskstore.Result {
	var diff strings.Builder
	for _, commit := range posted.Commits {
		diff.WriteString(commit.Diff())
	}

	result := taskstore.Result{ID: id.String(), Diff: diff.String(), Start: commits.End()}
	if slices.Contains(commits, posted.Base) {
		result.Start = posted.Base
	}
	return result
}
