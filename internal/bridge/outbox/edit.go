package outbox

import (
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// editAttempts is low because the chat's later letters wait behind an edit.
const editAttempts = 3

// Edit replaces the text and buttons of the message that was posted to a chat under a key. Of a
// message in several parts, it changes the last. It does nothing where the app cannot edit, and an
// edit that fails is dropped.
func (o *Outbox) Edit(tx *state.Tx, to provider.Address, key string, message provider.Outgoing) {
	_, edits := o.Sender.Providers[to.Provider].(provider.Editor)
	if !edits || tx.Revoked(to) {
		return
	}

	// Only the latest edit matters, however many an outage has held up.
	for letterKey, letter := range state.Outbox.Scan(tx, state.AddressKey(to.Chat())) {
		if letter.Edits == key {
			state.Outbox.Delete(tx, letterKey)
		}
	}
	o.post(tx, state.Letter{To: to, Message: message, Edits: key})
}

// Withdraw drops the message that was posted under a key, if none of it has been sent yet.
func (o *Outbox) Withdraw(tx *state.Tx, to provider.Address, key string) {
	for letterKey, letter := range state.Outbox.Scan(tx, state.AddressKey(to.Chat())) {
		if letter.Message.Key == key && letter.StepsDone == 0 {
			state.Outbox.Delete(tx, letterKey)
		}
	}
}

// editSteps has no step if the message was never sent.
func (s *Sender) editSteps(p provider.Provider, shipment Shipment) ([]provider.Step, error) {
	editor, edits := p.(provider.Editor)
	posted, sent := state.Editable.Load(s.Store, state.KeyOf(shipment.Edits))
	if !edits || !sent {
		return nil, nil
	}

	step, err := editor.Edit(posted.To, posted.Ref, shipment.Message)
	return []provider.Step{step}, err
}
