// Package backoff is the bridge's one retry policy. The pause doubles with each failure up to a
// limit, a provider's request to slow down is obeyed, and its refusal is not tried again.
package backoff

import (
	"context"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/clock"
)

// Policy says how long to pause between attempts.
type Policy struct {
	Clock clock.Clock
	// First is the pause after one failure, and Longest the most that it grows to.
	First, Longest time.Duration
}

// Pause is the wait after this many failures in a row, of which cause was the last. It takes a
// count because the counts of turns and messages are stored, and outlast a restart.
func (p Policy) Pause(failures int, cause error) time.Duration {
	pauses := retry.WithCappedDuration(p.Longest, retry.NewExponential(p.First))

	var pause time.Duration
	for range max(1, failures) {
		pause, _ = pauses.Next()
		if pause == p.Longest {
			break
		}
	}
	return max(pause, provider.RetryAfter(cause))
}

// Wait sleeps for that pause, or returns the error of a context that ends first.
func (p Policy) Wait(ctx context.Context, failures int, cause error) error {
	return p.Clock.Sleep(ctx, p.Pause(failures, cause))
}

// Do runs work until it succeeds, is refused, or has had its attempts. It returns the last error.
func (p Policy) Do(ctx context.Context, attempts uint64, work func(context.Context) error) error {
	var failures int
	var last error

	// The library's own timer cannot be moved, so the wait happens here and leaves it nothing to wait for.
	wait := retry.BackoffFunc(func() (time.Duration, bool) {
		return 0, p.Wait(ctx, failures, last) != nil
	})
	return retry.Do(ctx, retry.WithMaxRetries(attempts-1, wait), func(ctx context.Context) error {
		last = work(ctx)
		if last == nil || provider.IsFinal(last) {
			return last
		}
		failures++
		return retry.RetryableError(last)
	})
}
