package route

import (
	"errors"
	"time"

	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const (
	setAsideNotice = "Too many messages are waiting, so new ones are set aside. " +
		"Send /stop to clear the queue, or /retry when it is shorter."
	notTakenNotice = "Too many messages are waiting, so yours was not taken. Please write again later."
)

// deliver gives a message to its session. A full queue is the sender's trouble alone: a refusal would
// have the provider hold back everyone's messages behind this one, /stop among them.
func (r Router) deliver(tx *state.Tx, a arrival) (Verdict, error) {
	if reason := r.checkAuthor(tx, a); reason != "" {
		return Verdict{Action: Skipped, Reason: reason}, nil
	}

	verdict, err := r.Delivery.deliver(tx, a)
	if errors.Is(err, state.ErrQueueFull) && !sendsAgain(a.from) {
		tellHourly(tx, r.Outbox, a.turn(""), notTakenNotice)
		return Verdict{Action: Skipped, Reason: state.ErrQueueFull.Error()}, nil
	}
	return verdict, err
}

// queueOrSetAside fails on a full queue only where the sender can try again.
func (i Intake) queueOrSetAside(tx *state.Tx, s state.Session, turn state.Turn) error {
	_, err := i.Queue.Add(tx, s, turn)
	if !errors.Is(err, state.ErrQueueFull) || sendsAgain(turn.From) {
		return err
	}

	notice := notTakenNotice
	kept := tx.Overflow(s.ID, turn)
	if kept {
		notice = setAsideNotice
	}
	tellHourly(tx, i.Outbox, turn, notice)
	return nil
}

// sendsAgain reports whether the sender is a program that gets a refusal itself, and nobody else's.
func sendsAgain(from provider.Address) bool { return from.Provider == "" || from.Provider == "generic" }

// tellHourly answers a turn's sender, but not so often that a flood of messages causes a flood of answers.
func tellHourly(tx *state.Tx, out *outbox.Outbox, turn state.Turn, text string) {
	key := state.KeyOf("told", text) + state.AddressKey(turn.From)
	told, _ := state.Seen.Get(tx, key)
	if turn.AutoReply && tx.Now()-told > time.Hour.Milliseconds() {
		state.Seen.Put(tx, key, tx.Now())
		out.Say(tx, turn.From, "", text)
	}
}
