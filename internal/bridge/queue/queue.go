// Package queue gives sessions their turns, whether the bridge runs them or they are attached.
package queue

import (
	"errors"

	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// Queue stores turns, and wakes their sessions once the change is on disk.
type Queue struct {
	Sessions  *session.Manager
	Listeners *attached.Listeners
	Replies   attached.Replies
}

// Add puts a turn at the end of a session's queue, and returns its number.
func (q Queue) Add(tx *state.Tx, s state.Session, turn state.Turn) (uint64, error) {
	q.wake(tx, s)
	number, err := tx.Enqueue(s.ID, turn)
	if err == nil {
		turn.Number = number
		q.expectReply(tx, s, turn)
	}
	return number, err
}

// Retry queues again the turns of a session that were set aside, as many as fit, and returns how many.
func (q Queue) Retry(tx *state.Tx, s state.Session) (int, error) {
	count := 0
	for _, turn := range state.SetAside.Scan(tx, state.KeyOf(s.ID)) {
		err := q.RetryTurn(tx, s, turn)
		if errors.Is(err, state.ErrQueueFull) && count > 0 {
			break
		}
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

// RetryTurn queues again one turn that was set aside.
func (q Queue) RetryTurn(tx *state.Tx, s state.Session, turn state.Turn) error {
	turn.Failures = 0
	turn.Error = ""
	turn.Answered = false
	if _, err := q.Add(tx, s, turn); err != nil {
		return err
	}

	state.SetAside.Delete(tx, state.TurnKey(s.ID, turn.Number))
	return nil
}

// Resume wakes the sessions that had turns waiting when the bridge last stopped.
func (q Queue) Resume(tx *state.Tx) {
	for _, s := range state.Sessions.Scan(tx, "") {
		if turn, waiting := state.Turns.First(tx, state.KeyOf(s.ID)); waiting {
			q.wake(tx, s)
			q.expectReply(tx, s, turn)
		}
	}
}

func (q Queue) expectReply(tx *state.Tx, s state.Session, turn state.Turn) {
	if s.Attached() && turn.AutoReply && !turn.FromWire {
		tx.After(func() { q.Replies.Expect(s.ID, turn.Number) })
	}
}

func (q Queue) wake(tx *state.Tx, s state.Session) {
	if s.Attached() {
		tx.After(func() { q.Listeners.Notify(s.ID) })
	} else {
		tx.After(func() { q.Sessions.Wake(s.ID) })
	}
}
