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

// Costly searches fall into classes, each for four times the work of the one before. The last has all the rest.
const (
	classes     = 4
	classFactor = 4
)

// Turns bounds the share of an instance that searches take. A search starts in the line for quick ones and changes to
// the other once it proves costly, so that costly ones hold up only each other.
//
// Of each class, only as many may stand in the costly line as can run at once. So the classes take turns, and an
// ordinary question does not wait for a whole flood of the worst ones.
type Turns struct {
	quick, costly *semaphore.Weighted
	gates         [classes]*semaphore.Weighted // to the costly line
	waiting       atomic.Int64
}

// NewTurns gives each line half of the processors.
func NewTurns() *Turns {
	atOnce := int64(min(max(runtime.GOMAXPROCS(0)/2, 1), maxAtOnce))
	ts := &Turns{quick: semaphore.NewWeighted(atOnce), costly: semaphore.NewWeighted(atOnce)}
	for class := range ts.gates {
		ts.gates[class] = semaphore.NewWeighted(atOnce)
	}
	return ts
}

// gateFor returns the gate of the class for so much work, or nil for a quick search.
func (ts *Turns) gateFor(work time.Duration) (gate *semaphore.Weighted) {
	limit := quickWork
	for class := 0; class < classes && work > limit; class++ {
		gate = ts.gates[class]
		limit *= classFactor
	}
	return gate
}

// Turn is one search's place in a line.
type Turn struct {
	turns  *Turns
	held   *semaphore.Weighted // the line
	gate   *semaphore.Weighted // by which it came in, if that is the costly one
	spent  time.Duration
	waited time.Duration
}

// Take waits for a turn. Call End after it, even if it fails.
func (ts *Turns) Take(ctx context.Context) (*Turn, error) {
	t := &Turn{turns: ts}
	if err := t.acquire(ctx, ts.quick); err != nil {
		return t, err
	}
	t.held = ts.quick
	return t, nil
}

// Spend notes work that is about to be done. It fails if the caller has left, or no turn for it comes in time.
func (t *Turn) Spend(ctx context.Context, work time.Duration) error {
	gate := t.turns.gateFor(t.spent + work)
	if gate == t.gate {
		t.spent += work
		return context.Cause(ctx)
	}

	t.End()
	t.spent += work
	if err := t.acquire(ctx, gate); err != nil {
		return err
	}
	t.gate = gate

	if err := t.acquire(ctx, t.turns.costly); err != nil {
		return err
	}
	t.held = t.turns.costly
	return nil
}

func (t *Turn) acquire(ctx context.Context, place *semaphore.Weighted) error {
	began := time.Now()
	waiting, cancel := context.WithTimeout(ctx, maxWait-t.waited)
	defer cancel()

	t.turns.waiting.Add(1)
	err := place.Acquire(waiting, 1)
	t.turns.waiting.Add(-1)
	t.waited += time.Since(began)

	if err == nil {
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
	if t.gate != nil {
		t.gate.Release(1)
		t.gate = nil
	}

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
