package outbox

import (
	"cmp"
	"fmt"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// GiveUp moves a letter to the failed ones that outbox_list shows, and tells the session that wrote it.
func GiveUp(tx *state.Tx, letter state.Letter) {
	state.Outbox.Delete(tx, letter.Key())
	state.Failed.Put(tx, state.Key("").Then(letter.Number), letter)
	state.Sessions.Edit(tx, state.KeyOf(letter.SessionID), func(s *state.Session) {
		s.LastError = fmt.Sprintf("a message to %s was not delivered: %s", letter.To.Contact, letter.Error)
	})
}

// Bounce reports, once, a message that its provider accepted and later could not deliver.
func Bounce(tx *state.Tx, channel state.Channel, bounce provider.Bounce) {
	to := channel.Address(bounce.Contact)
	to.Source = cmp.Or(to.Source, bounce.Source)

	key := state.SentKey(to, bounce.Ref)
	origin, ours := state.Sent.Get(tx, key)
	if !ours {
		return
	}

	state.Sent.Delete(tx, key)
	GiveUp(tx, state.Letter{
		Number:    state.Outbox.Next(tx),
		To:        to,
		SessionID: origin.SessionID,
		Error:     bounce.Reason,
		CreatedTs: origin.Ts,
	})
}
