package route

import (
	"fmt"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/text/invisible"
)

// describedText is a message's text, and after it a line for each thing that is neither words nor a file.
func describedText(m provider.Message) string {
	text := markedText(m)
	for _, note := range m.Notes {
		text = strings.TrimPrefix(text+"\n["+invisible.Spell(note)+"]", "\n")
	}
	return text
}

// received is the ref under which the session that got a person's message is kept.
func received(ref string) string { return "received/" + ref }

// noteReceiver records which session got a message, so that an edit of it goes to the same one.
func (a arrival) noteReceiver(tx *state.Tx, sessionID string) {
	for _, m := range a.batch {
		if m.Ref != "" {
			state.Sent.Put(tx, state.SentKey(a.from, received(m.Ref)), state.Origin{SessionID: sessionID, Ts: tx.Now()})
		}
	}
}

// followEdit routes an edit like a reply to the session that got the first version.
func (a *arrival) followEdit(tx *state.Tx) {
	if a.Edits != "" && state.Sent.Has(tx, state.SentKey(a.from, received(a.Edits))) {
		a.RepliesTo = received(a.Edits)
	}
}

// tellWithheld tells the sender of a message whose content their app kept from us. Strangers get no answer.
func (r Router) tellWithheld(tx *state.Tx, a arrival) Verdict {
	to := a.destination(tx)
	if (!to.bound && !a.canSpawn()) || a.shutOut(tx, to) {
		return Verdict{Action: Skipped}
	}

	const text = "That message did not reach the agent: this app does not pass its kind (%s) on to bots. " +
		"Please send it as text or as a file."
	r.Outbox.Say(tx, a.replyTo(), "", fmt.Sprintf(text, a.Withheld))
	return Verdict{Action: Handled}
}
