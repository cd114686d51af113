package route

import (
	"context"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// maxPaste, in bytes, ends the wait for more parts.
const maxPaste = 200_000

// Pastes makes one turn of a long text that an app has cut into several messages. No app marks the
// parts, so a message that is long enough to be one waits a moment for the next. It waits on disk.
type Pastes struct {
	Store     *state.Store
	Providers provider.Set
	Intake    Intake
	Group     *background.Group
	// Wait is how long the next part may take.
	Wait time.Duration
}

func pasteKey(sender state.Person) state.Key {
	return state.AddressKey(sender.Address) + state.KeyOf(sender.ID)
}

// lastLength is the length of an arrival's last message, and limit the most that its app puts in one.
func (p Pastes) lastLength(a arrival) (length, limit int) {
	app, known := p.Providers[a.Provider]
	if !known {
		return 0, 0
	}

	last := a.batch[len(a.batch)-1]
	length = markup.Length(last.Text)
	for _, quotation := range last.Quotations {
		length += markup.Length(quotation.Text)
	}
	return length, app.Traits().SplitsAt
}

// add holds a turn that may have more parts, and otherwise passes it on.
func (p Pastes) add(tx *state.Tx, a arrival, paste state.Paste) error {
	// An app prefers to cut at a paragraph or a sentence, as early as half way. What is over its limit was not cut.
	length, limit := p.lastLength(a)
	if limit == 0 || length < limit/2 || length > limit || len(paste.Turn.Text) > maxPaste {
		return p.release(tx, paste)
	}

	// A part that fills its message was cut in mid-word. Any other has lost the white space at its end.
	paste.CutInWord = length == limit
	paste.DueTs = tx.Now() + p.Wait.Milliseconds()
	state.Pastes.Put(tx, pasteKey(paste.Sender), paste)
	p.releaseWhenDue(tx, paste)
	return nil
}

// continued returns the paste that an arrival is the next part of, if there is one.
func continued(tx *state.Tx, a arrival) (state.Paste, bool) {
	paste, held := state.Pastes.Get(tx, pasteKey(a.person()))
	if !held || a.Press != "" {
		return paste, false
	}

	isReply := a.RepliesTo != "" && a.RepliesTo != a.Thread
	return paste, !isReply || a.destination(tx).sessionID == paste.SessionID
}

// extend adds the next part to a paste.
func (p Pastes) extend(tx *state.Tx, a arrival, paste state.Paste) error {
	part := a.turn(a.text())
	if !paste.CutInWord || part.Untrusted {
		paste.Turn.Text += "\n"
	}

	paste.Turn.Text += part.Text
	paste.Turn.Files = append(paste.Turn.Files, part.Files...)
	paste.Turn.Untrusted = paste.Turn.Untrusted || part.Untrusted
	return p.add(tx, a, paste)
}

// releaseHeld ends the wait of a sender's paste, so that what they send next comes after it.
func (p Pastes) releaseHeld(tx *state.Tx, sender state.Person) error {
	paste, held := state.Pastes.Get(tx, pasteKey(sender))
	if !held {
		return nil
	}
	return p.release(tx, paste)
}

func (p Pastes) release(tx *state.Tx, paste state.Paste) error {
	// The sender may have been cut off while it waited.
	wasHeld := state.Pastes.Delete(tx, pasteKey(paste.Sender))
	if wasHeld && tx.Revoked(paste.Turn.From) {
		return nil
	}
	return p.Intake.add(tx, access.SessionOrAttached(tx, paste.SessionID), paste.Sender, paste.Turn)
}

func (p Pastes) releaseWhenDue(tx *state.Tx, paste state.Paste) {
	releaseIfDue := func(tx *state.Tx) error {
		// A later part has a wait of its own.
		current, held := state.Pastes.Get(tx, pasteKey(paste.Sender))
		if !held || current.DueTs != paste.DueTs {
			return nil
		}
		return p.release(tx, current)
	}

	// It is tried again for as long as its session's queue is full.
	wait := func(ctx context.Context) {
		for p.Store.Clock().Sleep(ctx, p.Wait) == nil {
			if err := p.Store.Update(releaseIfDue); err == nil {
				return
			}
		}
	}
	tx.After(func() { p.Group.Go(wait) })
}

// Resume takes up the pastes that were waiting when the bridge last stopped.
func (p Pastes) Resume(tx *state.Tx) {
	for _, paste := range state.Pastes.Scan(tx, "") {
		p.releaseWhenDue(tx, paste)
	}
}
