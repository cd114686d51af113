package session

import (
	"context"
	"time"

	"agentgram/internal/clock"
)

// pressAfter is how long a worker waits for an idle process before it turns to the silent ones.
const pressAfter = 15 * time.Second

// slots bound the number of processes. A worker that finds them all taken offers a channel on
// wanted. An idle worker takes that channel, stops its process, and closes the channel to hand
// over its slot. If none does, the worker sends on pressed, and one whose agent has long been
// silent releases its slot.
type slots struct {
	clock   clock.Clock
	taken   chan struct{}
	wanted  chan chan struct{}
	pressed chan struct{}
}

func newSlots(count int, clock clock.Clock) slots {
	return slots{
		clock:   clock,
		taken:   make(chan struct{}, count),
		wanted:  make(chan chan struct{}),
		pressed: make(chan struct{}),
	}
}

// acquire takes a free slot if there is one, and else that of the worker idle for longest. It
// calls delayed each time that it has waited for a while in vain.
func (s slots) acquire(ctx context.Context, delayed func()) error {
	select {
	case s.taken <- struct{}{}:
		return nil
	default:
	}

	handover := make(chan struct{})
	for {
		select {
		case s.taken <- struct{}{}:
			return nil
		case s.wanted <- handover:
			<-handover
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-s.clock.After(pressAfter):
		}

		select {
		case s.pressed <- struct{}{}:
		default:
			delayed()
		}
	}
}

func (s slots) release() { <-s.taken }
