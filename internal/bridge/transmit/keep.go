package transmit

import (
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const queuedNote = "The chat cannot be reached just now. The message waits in the bridge's outbox and " +
	"will be sent, so do not send it again."

// maxKeptBytes bounds the files of a message that waits, since they are kept in the state file.
const maxKeptBytes = 10 << 20

func fitsOutbox(attachments []provider.Attachment) bool {
	size := 0
	for _, file := range attachments {
		size += len(file.Data)
	}
	return size <= maxKeptBytes
}

// heldUp reports whether a chat's outbox is waiting out a failure. A new message then takes its place in line.
func (t Transmitter) heldUp(to provider.Address) bool {
	var first state.Letter
	err := t.Store.View(func(tx *state.Tx) { first, _ = state.Outbox.First(tx, state.AddressKey(to.Chat())) })
	return err == nil && first.Failures > 0
}

// keep gives the outbox what is left of a message. One that the provider has refused for good goes
// among the failed letters, from where the owner can send it again.
func (t Transmitter) keep(m Message, letter state.Letter, failure error) Result {
	letter.To = m.To
	letter.SessionID = m.SessionID
	if failure != nil {
		letter.Failures = 1
		letter.Error = t.Store.Redact(provider.Explain(failure))
	}

	refused := provider.IsFinal(failure) && !provider.NeedsToken(failure)
	result := Result{Queued: true, Bound: m.Bind, Note: queuedNote}
	err := t.Store.Update(func(tx *state.Tx) error {
		if refused {
			letter.Number = state.Outbox.Next(tx)
			letter.CreatedTs = tx.Now()
			outbox.GiveUp(tx, letter)
			return nil
		}

		t.Outbox.TakeOver(tx, letter)
		expectReply(tx, m, m.To)
		if m.Bind {
			access.Bind(tx, state.Binding{Address: m.To, SessionID: m.SessionID})
		}
		return nil
	})

	switch {
	case refused:
		result = NotSent(failure)
	case err != nil:
		result = NotSent(err)
	}
	result.PartsSent = letter.StepsDone
	return result
}
