package session

import (
	"context"
	"fmt"

	"agentgram/internal/bridge/state"
)

// silencesAllowed is how many times Limits.Silence a turn may be silent if nobody needs its place.
const silencesAllowed = 6

// watchSilence runs beside a turn until ctx ends. It reports a long silence to the chat, and
// returns an error when the turn has to give up its place.
func (w *worker) watchSilence(ctx context.Context, pulse *pulse, turn state.Turn) error {
	limit := w.limits.Silence
	reported := false
	needed := false

	for {
		silence := pulse.silence()
		minutes := int(silence.Minutes())

		var pressed <-chan struct{}
		switch {
		case silence < limit:
			reported = false
		case needed:
			return Final(fmt.Errorf("it was silent for %d minutes, and another conversation needed its place", minutes))
		case silence/silencesAllowed >= limit:
			return Final(fmt.Errorf("it was silent for %d minutes, so it was stopped", minutes))
		case !reported:
			w.tell(turn, fmt.Sprintf("The agent has been silent for %d minutes. Send /stop to end its turn.", minutes))
			reported = true
			pressed = w.slots.pressed
		default:
			pressed = w.slots.pressed
		}

		needed = false
		select {
		case <-ctx.Done():
			return nil
		case <-w.clock.After(limit - silence%limit):
		case <-pressed:
			needed = true
		}
	}
}
