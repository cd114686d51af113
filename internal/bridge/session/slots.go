package session

import "context"

// slots bound the number of processes. A worker that finds them all taken offers a channel on
// wanted. An idle worker takes that channel, stops its process, and closes the channel to hand
// over its slot.
type slots struct {
	taken  chan struct{}
	wanted chan chan struct{}
}

func newSlots(count int) slots {
	return slots{taken: make(chan struct{}, count), wanted: make(chan chan struct{})}
}

// acquire takes a free slot if there is one, and else that of the worker idle for longest.
func (s slots) acquire(ctx context.Context) error {
	select {
	case s.taken <- struct{}{}:
		return nil
	default:
	}

	handover := make(chan struct{})
	select {
	case s.taken <- struct{}{}:
	case s.wanted <- handover:
		<-handover
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func (s slots) release() { <-s.taken }
