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
	if letter.Fleeting || letter.Edits != "" {
		return
	}

	letter.FailedTs = tx.Now()
	state.Failed.Put(tx, state.Key("").Then(letter.Number), letter)
	state.Sessions.Edit(tx, state.KeyOf(letter.SessionID), func(s *state.Session) {
		s.LastError = fmt.Sprintf("a message to %s was not delivered: %s", letter.To.Contact, letter.Error)
	})
}

// Retry queues again the failed letters that are picked, and returns how many. The parts of a letter
// that had arrived are not sent again.
func (o *Outbox) Retry(tx *state.Tx, pick func(state.Letter) bool) int {
	count := 0
	for key, letter := range state.Failed.Scan(tx, "") {
		// Of a message that bounced, the bridge may no longer have the text.
		empty := provider.Blank(letter.Message.Text) && len(letter.Message.Attachments) == 0
		if empty || tx.Revoked(letter.To) || !pick(letter) {
			continue
		}

		letter.Failures = 0
		letter.FailedTs = 0
		letter.Error = ""
		state.Failed.Delete(tx, key)
		o.post(tx, letter)
		count++
	}
	return count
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
