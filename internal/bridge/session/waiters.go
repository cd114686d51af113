package session

import (
	"sync"

	"agentgram/internal/bridge/state"
)

// waiters are the callers that wait for the outcome of a turn.
type waiters struct {
	mu     sync.Mutex
	byTurn map[state.Key]chan Outcome
}

func (w *waiters) add(turn state.Key) <-chan Outcome {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.byTurn[turn] = make(chan Outcome, 1)
	return w.byTurn[turn]
}

func (w *waiters) remove(turn state.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()

	delete(w.byTurn, turn)
}

// announce does nothing if nobody waits for the turn.
func (w *waiters) announce(turn state.Key, outcome Outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()

	select {
	case w.byTurn[turn] <- outcome:
	default:
	}
}
