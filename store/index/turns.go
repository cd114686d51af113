package index

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"agentgram/internal/wire"
)

const (
	// maxAtOnce, in each of the two lines, leaves half of the store's connections for reading to others.
	maxAtOnce = 2
	quickWork = 4 * time.Millisecond
	maxWait   = 10 * time.Second
)

// Turns bounds the share of an instance that searches take. A search starts in the line for quick ones and changes to
// the other once it proves costly, so that costly ones hold up only each other.
type Turns struct {
	quick, costly *semaphore.Weighted
	waiting       atomic.Int64
}

// NewTurns gives each line half of the processors.
func NewTurns() *Turns {
	atOnce := int64(min(max(runtime.GOMAXPROCS(0)/2, 1), maxAtOnce))
	return &Turns{quick: semaphore.NewWeighted(atOnce), costly: semaphore.NewWeighted(atOnce)}
}

// Turn is one search's place in a line.
type Turn struct {
	turns *Turns
	held  *semaphore.Weighted
	spent time.Duration
}

// Take waits for a turn. Call End after it, even if it fails.
func (ts *Turns) Take(ctx context.Context) (*Turn, error) {
	t := &Turn{turns: ts}
	return t, t.enter(ctx, ts.quick)
}

// Spend notes work that is about to be done. It fails if the caller has left, or no turn for it comes in time.
func (t *Turn) Spend(ctx context.Context, work time.Duration) error {
	t.spent += work
	if t.spent <= quickWork || t.held == t.turns.costly {
		return context.Cause(ctx)
	}
	t.End()
	return t.enter(ctx, t.turns.costly)
}

func (t *Turn) enter(ctx context.Context, line *semaphore.Weighted) error {
	waiting, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	t.turns.waiting.Add(1)
	defer t.turns.waiting.Add(-1)

	if line.Acquire(waiting, 1) == nil {
		t.held = line
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	busy := wire.RateLimited.Errorf("The wire is busy with other searches. Try again in 5 seconds, or use fewer words.")
	busy.RetryAfter = 5 * time.Second
	return busy
}

// End gives up the turn. In a flood, the place of a costly search then stays empty for about as long as it took. So
// the flood does not keep even one processor busy.
func (t *Turn) End() {
	const (
		flood   = 8 // searches in line
		maxRest = 50 * time.Millisecond
	)
	line := t.held
	t.held = nil

	switch {
	case line == nil:
	case line == t.turns.costly && t.turns.waiting.Load() >= flood:
		time.AfterFunc(min(t.spent, maxRest), func() { line.Release(1) })
	default:
		line.Release(1)
	}
}
