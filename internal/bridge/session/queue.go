package session

import (
	"context"

	"agentgram/internal/bridge/state"
)

// maxFailures is how often a turn is tried before it is set aside.
const maxFailures = 3

// queue records what becomes of one session's turns.
type queue struct {
	id    string
	store *state.Store
	host  Host
	// finished is called once a turn's outcome is on disk.
	finished func(state.Turn, Outcome)
}

func (q queue) session() state.Session {
	session, _ := state.Sessions.Load(q.store, state.KeyOf(q.id))
	return session
}

// next returns the oldest turn, if there is one. A turn that cannot be read stops the bridge, by way of the store.
func (q queue) next() (turn state.Turn, ok bool) {
	_ = q.store.View(func(tx *state.Tx) {
		turn, ok = state.Turns.First(tx, state.KeyOf(q.id))
	})
	return turn, ok
}

// begin records that the agent is about to see a turn in this conversation. forgot means that the
// session's history is in another conversation. queued is false if the turn was stopped meanwhile.
func (q queue) begin(ctx context.Context, turn state.Turn, conversation string) (forgot, queued bool, err error) {
	err = q.store.Insist(ctx, func(tx *state.Tx) error {
		if err := ctx.Err(); err != nil {
			return err
		}

		queued = state.Turns.Edit(tx, state.TurnKey(q.id, turn.Number), func(t *state.Turn) { t.Started = true })
		state.Sessions.Edit(tx, state.KeyOf(q.id), func(s *state.Session) {
			replaced := s.Conversation != "" && s.Conversation != conversation
			forgot = s.Forgot || replaced
			s.Forgot = forgot
			s.Conversation = conversation
		})
		return nil
	})
	return forgot, queued, err
}

// complete takes a turn off the queue, with its answer.
func (q queue) complete(ctx context.Context, turn state.Turn, outcome Outcome) error {
	return q.store.Insist(ctx, func(tx *state.Tx) error {
		stored, queued := state.Turns.Get(tx, state.TurnKey(q.id, turn.Number))
		if queued {
			tx.Dequeue(q.id, turn.Number)
			q.finish(tx, stored, outcome)
		}
		return nil
	})
}

// fail counts a failure against a turn, and returns the new count. The turn is set aside at
// maxFailures, or at once if the failure is final.
func (q queue) fail(ctx context.Context, turn state.Turn, outcome Outcome, final bool) (failures int, err error) {
	reason := outcome.Failure
	err = q.store.Insist(ctx, func(tx *state.Tx) error {
		queued := state.Turns.Edit(tx, state.TurnKey(q.id, turn.Number), func(stored *state.Turn) {
			stored.Failures++
			if final {
				stored.Failures = maxFailures
			}
			turn = *stored
		})
		state.Sessions.Edit(tx, state.KeyOf(q.id), func(s *state.Session) { s.LastError = reason })

		if queued && turn.Failures >= maxFailures {
			tx.PutAside(q.id, turn, reason)
			q.finish(tx, turn, outcome)
		}
		return nil
	})
	return turn.Failures, err
}

// tell sends text to whoever hears a turn's answer.
func (q queue) tell(ctx context.Context, turn state.Turn, text string) error {
	return q.store.Insist(ctx, func(tx *state.Tx) error {
		if session, found := state.Sessions.Get(tx, state.KeyOf(q.id)); found {
			q.host.Tell(tx, session, turn, text)
		}
		return nil
	})
}

func (q queue) finish(tx *state.Tx, turn state.Turn, outcome Outcome) {
	var session state.Session
	state.Sessions.Edit(tx, state.KeyOf(q.id), func(s *state.Session) {
		// Only a turn that went through has told the agent that its history is gone.
		if outcome.Failure == "" {
			s.Forgot = false
		}
		s.LastError = outcome.Failure
		s.UsedTs = tx.Now()
		session = *s
	})

	q.host.Finish(tx, session, turn, outcome)
	tx.After(func() { q.finished(turn, outcome) })
}
