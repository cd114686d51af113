package attached

import (
	"context"
	"slices"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// remindAfter is how long a person waits for an attached session before they are told why they may be waiting.
const remindAfter = 3 * time.Minute

const (
	noAnswer     = "The agent finished without writing an answer."
	answeredAway = "The agent has read your message, and sent no answer here."
	notFetched   = "The agent has not picked up your message yet. It is busy, or it is no longer open on its computer."
	notAnswered  = "The agent has your message, and has not answered yet. It is still working, or it waits " +
		"on a prompt in its terminal."
	promptWaits = "The agent waits on a prompt in its terminal, which cannot be answered from here."
)

// Replies sees to it that a person who writes to an attached session hears something. The session
// may answer with a tool or in its terminal, or be stuck there.
type Replies struct {
	Store  *state.Store
	Outbox *outbox.Outbox
	Group  *background.Group
}

// fromOwner reports whether the person who paired sent a turn, whatever they quoted in it.
func fromOwner(tx *state.Tx, turn state.Turn) bool {
	paired := access.PairedWatcher(tx)
	if paired.Paired == nil || turn.FromWire {
		return false
	}

	turn.Untrusted = false
	turn.From.Thread = paired.Paired.Thread
	return access.FromPaired(paired, turn)
}

// latestFromEachChat picks among a session's turns up to a number those of people who await an answer.
func latestFromEachChat(tx *state.Tx, session string, upTo uint64) []state.Turn {
	var latest []state.Turn
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(session)) {
		if turn.Number > upTo {
			break
		}
		if turn.AutoReply && !turn.FromWire {
			latest = slices.DeleteFunc(latest, func(other state.Turn) bool { return other.From == turn.From })
			latest = append(latest, turn)
		}
	}
	return latest
}

// relay passes on the text with which a session ended its work on some turns. Only the owner gets it,
// since it is also the terminal's. They get it whatever was sent before, which may only have been "On it".
func (r Replies) relay(tx *state.Tx, session string, upTo uint64, answer string) {
	for _, turn := range latestFromEachChat(tx, session, upTo) {
		isOwner := fromOwner(tx, turn)
		switch {
		case isOwner && !provider.Blank(answer):
			r.Outbox.Say(tx, turn.From, session, answer)
		case turn.Answered:
		case isOwner:
			r.Outbox.Say(tx, turn.From, session, noAnswer)
		default:
			r.Outbox.Say(tx, turn.From, session, answeredAway)
		}
	}
}

// Prompted tells the owner, if they have written to a session, that it waits in its terminal.
func (r Replies) Prompted(session, prompt string) error {
	return r.Store.Update(func(tx *state.Tx) error {
		for _, turn := range latestFromEachChat(tx, session, tx.LastTurn(session)) {
			if fromOwner(tx, turn) {
				r.remind(tx, session, turn, promptWaits+"\n"+prompt)
			}
		}
		return nil
	})
}

// Expect has the sender of a turn told if nothing has come of it in a while. It does not block.
func (r Replies) Expect(session string, number uint64) {
	due := r.Store.Clock().After(remindAfter)
	r.Group.Go(func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-due:
			// A failure here is the state file's, which the store reports.
			_ = r.Store.Insist(ctx, func(tx *state.Tx) error {
				r.remindOnce(tx, session, number)
				return nil
			})
		}
	})
}

func (r Replies) remindOnce(tx *state.Tx, session string, number uint64) {
	turn, waiting := state.Turns.Get(tx, state.TurnKey(session, number))
	if !waiting || turn.Answered || turn.Reminded {
		return
	}

	if turn.Started {
		r.remind(tx, session, turn, notAnswered)
	} else {
		r.remind(tx, session, turn, notFetched)
	}
}

// remind speaks for all the turns that wait from one chat.
func (r Replies) remind(tx *state.Tx, session string, turn state.Turn, text string) {
	r.Outbox.Say(tx, turn.From, session, text)

	for key, other := range state.Turns.Scan(tx, state.KeyOf(session)) {
		if other.From == turn.From {
			other.Reminded = true
			state.Turns.Put(tx, key, other)
		}
	}
}
