// Package land takes a plan's submitted results to a branch, one at a time: it merges a result onto the end of
// the plan's series, checks it in the sandbox, has the wire accept it, and only then moves the branch.
//
// The wire's series is the one record of what has landed. Every round starts by reading it, so a lander can be
// killed at any moment, and several can run at once.
package land

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Lander lands one plan.
type Lander struct {
	Membership *client.Membership
	Runner     confine.Runner
	Project    string // a folder in the repository that gets the branch
	Plan       wire.ID
	Options
	OnEvent func(Event)                 // may be nil
	OnPlan  func(protocol.ThreadResult) // gets the plan whenever it has been read; may be nil
}

// Options are the owner's choices.
type Options struct {
	Branch       string   // the default is agentgram/plan-ID
	Follow       bool     // go on until all has landed, or nothing can move without the owner
	Wait         bool     // go on until all has landed
	Trust        []string // accounts whose results need no approval
	RedBase      bool     // run the plan's check only once all has landed
	Network      bool     // for the checks of the owner's own results
	CheckTimeout time.Duration
}

const (
	firstRetry = time.Second
	lastRetry  = 30 * time.Second

	// waitSeconds is how long a round waits for the plan to move. What waits for a time is looked at after that.
	waitSeconds = 20
)

// finalError is a fault that no retry can cure.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Run lands what it can, and says where the plan stands. If ctx ends first, it also returns that error.
func (l Lander) Run(ctx context.Context) (Summary, error) {
	q := newQueue(l)
	defer q.close()

	err := l.rounds(ctx, q)
	if q.plan == nil {
		return Summary{}, err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	summary, summaryErr := q.summary(ctx)
	if err != nil {
		return summary, err
	}
	return summary, summaryErr
}

func (l Lander) rounds(ctx context.Context, q *queue) error {
	for {
		isOver, err := l.retryRound(ctx, q)
		if isOver && err == nil {
			return nil
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
}

// retryRound repeats a round until the fault that stops it has passed, if the lander is to stay.
func (l Lander) retryRound(ctx context.Context, q *queue) (isOver bool, err error) {
	var fault string
	backoff := retry.WithCappedDuration(lastRetry, retry.NewExponential(firstRetry))

	isOver, err = retry.DoValue(ctx, backoff, func(ctx context.Context) (bool, error) {
		// After a fault the round does not wait, so that the owner hears at once that it has passed.
		isOver, err := q.round(ctx, fault == "")
		if err == nil || ctx.Err() != nil || !l.stays() || isFinal(err) {
			return isOver, err
		}

		if err.Error() != fault {
			fault = err.Error()
			l.emit(Event{Kind: Paused, Text: fault})
		}
		return false, retry.RetryableError(err)
	})
	if err == nil && fault != "" {
		l.emit(Event{Kind: Resumed, Text: "landing goes on"})
	}
	return isOver, err
}

func (o Options) stays() bool { return o.Follow || o.Wait }

func isFinal(err error) bool {
	_, isMarked := errors.AsType[finalError](err)
	return isMarked || (protocol.Settled(err) && !protocol.Refused(err, wire.RateLimited))
}
