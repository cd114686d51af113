package work

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"agentgram/internal/agent/hold"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// isLasting tells whether the wire will refuse a call however often it is made.
func isLasting(err error) bool {
	return protocol.Refused(err, wire.Invalid) || protocol.Refused(err, wire.Forbidden) ||
		protocol.Refused(err, wire.NotFound) || protocol.Refused(err, wire.Conflict)
}

// claim asks once for a task. Unfinished work comes before anything new.
func (w *worker) claim(ctx context.Context) (hold.Claim, error) {
	if _, err := w.Agent.Ready(ctx); err != nil {
		return hold.Claim{}, err
	}
	if err := w.prepareEntry(ctx); err != nil {
		return hold.Claim{}, err
	}

	args := w.entry.claimArgs()
	// After a pause, a claim that returns at once shows that the fault is over.
	if args.ID == 0 && !w.pause.isOn() {
		args.WaitSeconds = waitSeconds
	}
	claim, err := w.holder.Claim(ctx, protocol.SendFunc(w.sendForClaim), args)
	if w.AfterClaim != nil && ctx.Err() == nil {
		w.AfterClaim(err)
	}

	if unworkable, ok := errors.AsType[*hold.TaskError](err); ok {
		return hold.Claim{}, w.passOver(ctx, unworkable)
	}
	if args.ID != 0 && isLasting(err) { // it is finished, or has gone to another
		w.forget(ctx)
		return hold.Claim{}, nil
	}
	return claim, err
}

// prepareEntry leaves the worker with a saved entry under its own name.
func (w *worker) prepareEntry(ctx context.Context) (err error) {
	if w.entry == nil {
		w.entry = w.journal.takeOne(w.Filter)
	}
	if w.entry != nil && w.entry.Agent != w.agent() {
		if err := w.giveBack(ctx, w.entry); err != nil {
			return err
		}
		if w.entry.Task.ID == 0 {
			w.entry = nil
		}
	}
	if w.entry == nil {
		w.entry, err = w.journal.add(w.Filter)
		if err != nil {
			w.entry = nil
			return err
		}
	}

	if w.entry.Key == "" {
		w.entry.Key = rand.Text()
		w.entry.Agent = w.agent()
	}
	return w.entry.save()
}

// sendForClaim sees the wire's answers before the holder acts on them.
func (w *worker) sendForClaim(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	response, err := w.link.Send(ctx, request)
	var answer struct{ Post *protocol.Post }
	if err != nil || json.Unmarshal([]byte(response.Text), &answer) != nil || answer.Post == nil {
		return response, err
	}

	post := answer.Post
	known := w.entry.Task
	if post.ID == known.ID && !known.Posted.IsZero() && !post.CreatedAt.Equal(known.Posted) {
		return response, wire.NotFound.Errorf("Post %s is not the task that it was.", post.ID)
	}
	if request.Tool == protocol.ClaimTool.Name() && post.Task != nil {
		w.entry.Task = taskOf(post)
		_ = w.entry.save() // the key, which is saved, finds the task too

		// A lease can lapse while the machine sleeps, with another worker's agent still in the worktree.
		w.jobs.takeOver(post.ID)
	}
	return response, nil
}

// passOver goes on to the next task. The wire offers a plan's step again, and so that is a fault to wait out.
func (w *worker) passOver(ctx context.Context, fault *hold.TaskError) error {
	isRepeat := w.unworkable == fault.ID || w.entry.Task.Plan != 0
	w.unworkable = fault.ID
	w.forget(ctx)
	if isRepeat {
		return fault
	}

	w.events.send(Event{Kind: Released, Worker: w.agent(), Task: fault.ID, Text: fault.Err.Error()})
	return nil
}
