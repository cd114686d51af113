package access

import (
	"slices"

	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// AllowLists acts on changes to whom a channel lets in.
type AllowLists struct {
	Sessions *session.Manager
}

// Changed cuts off everyone whom a channel's new list leaves out: their bindings go, their turns
// stop, and nothing more is sent to them. An empty list lets everyone in, and so cuts nobody off.
func (a AllowLists) Changed(tx *state.Tx, before, after state.Channel) {
	dropped := before
	dropped.Allow = slices.DeleteFunc(slices.Clone(before.Allow), func(id string) bool {
		return slices.Contains(after.Allow, id)
	})

	if len(after.Allow) > 0 && len(dropped.Allow) > 0 {
		revokeContacts(tx, dropped)
		a.stopSessions(tx, dropped)
		giveUpLetters(tx, dropped.Alias)
	}

	for _, id := range after.Allow {
		tx.Restore(after.Address(id))
	}
}

// lists reports whether a channel's allow list names a chat of its account, or the person in it.
func lists(channel state.Channel, chat provider.Address, person string) bool {
	sameAccount := chat.Alias == channel.Alias && (chat.Provider == "" || chat.Provider == channel.Provider)
	return sameAccount && (slices.Contains(channel.Allow, chat.Contact) || slices.Contains(channel.Allow, person))
}

// revokeContacts covers the dropped ids, and the groups that were bound for one of them.
func revokeContacts(tx *state.Tx, dropped state.Channel) {
	for _, id := range dropped.Allow {
		tx.Revoke(dropped.Address(id))
	}

	for _, binding := range state.Bindings.Scan(tx, state.KeyOf(dropped.Alias)) {
		if lists(dropped, binding.Address, binding.Person) {
			tx.Unbind(binding.Address)
			tx.Revoke(dropped.Address(binding.Contact))
		}
	}
}

// stopSessions stops the sessions that were theirs, and takes their turns out of any other.
func (a AllowLists) stopSessions(tx *state.Tx, dropped state.Channel) {
	for key, s := range state.Sessions.Scan(tx, "") {
		if s.Owner != nil && lists(dropped, s.Owner.Address, s.Owner.ID) {
			s.Owner = nil
			state.Sessions.Put(tx, key, s)

			// A task is the account's work, whoever was told of it.
			if s.Task == nil {
				a.Sessions.Stop(tx, s.ID)
			}
		}

		for _, turn := range state.Turns.Scan(tx, key) {
			if tx.Revoked(turn.From) {
				tx.PutAside(s.ID, turn, state.RevokedReason)
			}
		}
	}
}

func giveUpLetters(tx *state.Tx, alias string) {
	for _, letter := range state.Outbox.Scan(tx, state.KeyOf(alias)) {
		if tx.Revoked(letter.To) {
			letter.Error = state.RevokedReason
			outbox.GiveUp(tx, letter)
		}
	}
}
