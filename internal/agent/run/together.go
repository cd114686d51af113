package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/display"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// workAndLand ends when the lander sees that nothing more can happen, or when the workers stop for good.
func (r Run) workAndLand(ctx context.Context, plan wire.ID) (display.Summary, error) {
	workers := r.Workers
	workers.Filter.Plan = plan
	workers.HasLander = true
	workers.Progress = r.Display.Work

	lander := r.Lander
	lander.Plan = plan
	lander.Follow = true
	lander.OnEvent = r.Display.Land
	lander.OnPlan = r.Display.Plan

	// The first events name steps, and may come before the lander has read the plan.
	if thread, err := protocol.ReadThread(ctx, r.Membership, plan); err == nil {
		r.Display.Plan(thread)
	}

	working, stopWorking := context.WithCancel(ctx)
	defer stopWorking()

	group, landing := errgroup.WithContext(ctx)
	group.Go(func() error {
		done, err := workers.Run(working)
		if err == nil && done.Limit != "" {
			return errors.New(done.Limit)
		}
		return err
	})
	landed, landErr := lander.Run(landing)
	wasCutShort := landErr != nil && landing.Err() != nil
	stopWorking()
	workErr := group.Wait()

	// What the workers finished before they stopped has been paid for, so it still lands.
	if wasCutShort && ctx.Err() == nil {
		lander.Follow = false
		lander.Wait = false
		landed, landErr = lander.Run(ctx)
	}

	var cause error
	if ctx.Err() != nil {
		cause = errInterrupted
	}
	cause = cmp.Or(cause, landErr, workErr)
	if landed.End == "" { // the lander never got as far as the plan
		return display.Summary{}, cause
	}

	summary := display.Summary{Summary: landed}
	if cause != nil && !landed.Done {
		summary.Stopped = cause.Error()
		r.refresh(ctx, &summary)
	}
	return summary, nil
}

// refresh shows the steps as the workers left them, which was after the lander's last look.
func (r Run) refresh(ctx context.Context, summary *display.Summary) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()

	if thread, err := protocol.ReadThread(ctx, r.Membership, summary.Plan.Post.ID); err == nil {
		summary.Plan = thread
	}
}
