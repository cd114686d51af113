// Package clock tells the time, in a way that tests can move forward.
package clock

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Clock runs with the system's clock. Its zero value is ready to use, and cannot be moved.
type Clock struct{ lead *lead }

// lead is how far a movable clock is ahead, with the timers that a move has to set off.
type lead struct {
	mu     sync.Mutex
	ahead  time.Duration
	timers []timer
}

type timer struct {
	*time.Timer
	due time.Time
}

// Movable returns a clock that Advance can move. Between moves it keeps running, since tests
// also wait for real processes and sockets.
func Movable() Clock { return Clock{lead: &lead{}} }

// Now returns the current time.
func (c Clock) Now() time.Time {
	if c.lead == nil {
		return time.Now()
	}

	c.lead.mu.Lock()
	defer c.lead.mu.Unlock()
	return time.Now().Add(c.lead.ahead)
}

// Since returns the time that has passed since then.
func (c Clock) Since(then time.Time) time.Duration { return c.Now().Sub(then) }

// After returns a channel that receives once the duration has passed.
func (c Clock) After(duration time.Duration) <-chan time.Time {
	if c.lead == nil {
		return time.After(duration)
	}

	c.lead.mu.Lock()
	defer c.lead.mu.Unlock()
	started := timer{Timer: time.NewTimer(duration), due: time.Now().Add(duration)}
	c.lead.timers = append(c.lead.timers, started)
	return started.C
}

// Sleep waits for the duration, or returns the error of a context that ends first.
func (c Clock) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-c.After(duration):
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Advance moves a movable clock forward, and shortens every wait that has begun by as much.
func (c Clock) Advance(by time.Duration) {
	c.lead.mu.Lock()
	defer c.lead.mu.Unlock()

	c.lead.ahead += by
	now := time.Now()
	c.lead.timers = slices.DeleteFunc(c.lead.timers, func(t timer) bool { return t.due.Before(now) })
	for i := range c.lead.timers {
		waiting := &c.lead.timers[i]
		waiting.due = waiting.due.Add(-by)
		waiting.Reset(waiting.due.Sub(now))
	}
}

// Format writes Unix milliseconds as the tools' results do. Zero stands for no time, and gives "".
func Format(ms int64) string {
	if ms == 0 {
		return ""
	}
	return time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z")
}
