package route

import (
	"errors"
	"slices"
	"time"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const (
	setAsideNotice = "Too many messages are waiting, so new ones are set aside. " +
		"Send /stop to clear the queue, or /retry when it is shorter."
	notTakenNotice = "Too many messages are waiting, so yours was not taken. Please write again later."
)

// deliver gives a message to its session. A full queue is the trouble of its own senders alone.
func (r Router) deliver(tx *state.Tx, a arrival) (Verdict, error) {
	if reason := r.checkAuthor(tx, a); reason != "" {
		return Verdict{Action: Skipped, Reason: reason}, nil
	}

	if a.refusable && a.Mode != state.Spawn && tx.Queued(a.destination(tx).sessionID) >= state.MaxQueue {
		return Verdict{}, state.ErrQueueFull
	}

	verdict, err := r.Delivery.deliver(tx, a)
	if errors.Is(err, state.ErrQueueFull) {
		tellHourly(tx, r.Outbox, a.turn(""), notTakenNotice)
		return Verdict{Action: Skipped, Reason: state.ErrQueueFull.Error()}, nil
	}
	return verdict, err
}

// queueOrSetAside keeps a turn that finds its queue full, and tells its sender.
func (i Intake) queueOrSetAside(tx *state.Tx, s state.Session, turn state.Turn) error {
	_, err := i.Queue.Add(tx, s, turn)
	if !errors.Is(err, state.ErrQueueFull) {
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

// mayRefuse reports whether a request can be refused for a full queue: it will come again, and nothing
// else waits for it meanwhile. A watcher's cursor and Telegram's webhook would hold back all that
// follows, /stop included, and Slack gives up within minutes.
func mayRefuse(in Inlet, messages []provider.Message) bool {
	sendsAgain := slices.Contains([]string{"", "generic", "agentpush", "whatsapp"}, in.Provider)
	wouldWait := func(m provider.Message) bool {
		return m.Contact != messages[0].Contact || m.Press != "" || command.Parse(m.Text).Known()
	}
	return in.WatcherID == "" && sendsAgain && !slices.ContainsFunc(messages, wouldWait)
}

// tellHourly answers a turn's sender, but not so often that a flood of messages causes a flood of answers.
func tellHourly(tx *state.Tx, out *outbox.Outbox, turn state.Turn, text string) {
	key := state.KeyOf("told", text) + state.AddressKey(turn.From)
	told, _ := state.Seen.Get(tx, key)
	if turn.AutoReply && tx.Now()-told > time.Hour.Milliseconds() {
		state.Seen.Put(tx, key, tx.Now())
		out.Say(tx, turn.From, "", text)
	}
}
