// Package notice keeps the messages that describe something still going on, such as a request or a
// turn's progress. Each gets a last edit when that ends, even if it ends because the bridge stopped.
package notice

import (
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Notices posts and edits them.
type Notices struct {
	Outbox    *outbox.Outbox
	Providers provider.Set
}

// CanEdit reports whether a chat's app lets a message be changed.
func (n Notices) CanEdit(to provider.Address) bool {
	_, edits := n.Providers[to.Provider].(provider.Editor)
	return edits
}

// Post sends a notice, and returns it with the key of its message.
func (n Notices) Post(tx *state.Tx, notice state.Notice, session string, message provider.Outgoing) state.Notice {
	notice.Key = n.Outbox.PostFleeting(tx, notice.To, session, message)
	state.Notices.Put(tx, state.KeyOf(notice.Key), notice)
	return notice
}

// Edit changes a notice's text and buttons.
func (n Notices) Edit(tx *state.Tx, notice state.Notice, message provider.Outgoing) {
	n.Outbox.Edit(tx, notice.To, notice.Key, message)
}

// Close gives a notice its last text, and takes its buttons away.
func (n Notices) Close(tx *state.Tx, notice state.Notice, text string) {
	n.Edit(tx, notice, provider.Outgoing{Text: text})
	state.Notices.Delete(tx, state.KeyOf(notice.Key))
}

// Resume closes the notices that were open when the bridge last stopped.
func (n Notices) Resume(tx *state.Tx) {
	for _, notice := range state.Notices.Scan(tx, "") {
		n.Close(tx, notice, notice.AfterRestart)
	}
}
