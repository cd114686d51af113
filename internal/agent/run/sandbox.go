package run

import (
	"context"
	"fmt"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/agent/work"
)

// requireSandbox refuses to begin without a sandbox, unless the owner has asked the run to wait for them.
func (r Run) requireSandbox(ctx context.Context) error {
	try := r.Lander.Runner.Check
	if r.Lander.Wait {
		try = r.awaitSandbox
	}

	err := try(ctx)
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if err != nil {
		return fmt.Errorf("nothing was posted, because %w", err)
	}
	return nil
}

// awaitSandbox pauses as a worker would, so that the run goes on once the owner has put the machine right.
func (r Run) awaitSandbox(ctx context.Context) error {
	var told string
	backoff := retry.WithCappedDuration(10*time.Second, retry.NewExponential(500*time.Millisecond))

	err := retry.Do(ctx, backoff, func(ctx context.Context) error {
		fault := r.Lander.Runner.Check(ctx)
		if fault == nil {
			return nil
		}
		if fault.Error() != told && ctx.Err() == nil {
			told = fault.Error()
			r.Display.Work(work.Event{Kind: work.Paused, Text: told})
		}
		return retry.RetryableError(fault)
	})
	if err == nil && told != "" {
		r.Display.Work(work.Event{Kind: work.Resumed})
	}
	return err
}
