package work

import (
	"context"
	"errors"
	"sync"
	"time"

	"agentgram/internal/clock"
)

const (
	tick = time.Second
	// longestTick is the most that one tick counts for. If more has passed, the machine slept or was frozen.
	longestTick = 10 * time.Second
)

var errTimeout = errors.New("the task's time is up")

// stopwatch measures the time that a task has really had. System clocks differ in whether they count sleep, so
// it adds up short ticks instead.
type stopwatch struct {
	clock clock.Clock

	mu        sync.Mutex
	total     time.Duration
	last      time.Time
	isStopped bool
}

func newStopwatch(c clock.Clock) *stopwatch { return &stopwatch{clock: c, last: c.Now()} }

func (s *stopwatch) elapsed() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read()
}

func (s *stopwatch) read() time.Duration {
	now := s.clock.Now()
	if !s.isStopped {
		s.total += min(now.Sub(s.last), longestTick)
	}
	s.last = now
	return s.total
}

func (s *stopwatch) setStopped(isStopped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.read()
	s.isStopped = isStopped
}

// withLimit returns a context that ends with errTimeout once the stopwatch shows the limit.
func (s *stopwatch) withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)

	var ticking sync.WaitGroup
	ticking.Go(func() {
		for s.elapsed() < limit {
			if s.clock.Sleep(ctx, tick) != nil {
				return
			}
		}
		cancel(errTimeout)
	})
	return ctx, func() {
		cancel(nil)
		ticking.Wait()
	}
}

// wallTime is the time of day, without the monotonic reading, which stands still during sleep.
func wallTime(c clock.Clock) time.Time { return c.Now().Round(0) }

// sleepUntil waits for a time of day. One long timer would run late by as long as the machine slept.
func sleepUntil(ctx context.Context, c clock.Clock, moment time.Time) error {
	for wallTime(c).Before(moment) {
		if err := c.Sleep(ctx, min(moment.Sub(wallTime(c)), tick)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
