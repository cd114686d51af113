package bridge

import (
	"slices"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const revokedReason = "this contact is no longer let in"

// revoke cuts off the people and chats that an account has stopped letting in: their turns stop,
// their bindings go, and the outbox refuses whatever is still on its way to them.
func (b *Bridge) revoke(tx *state.Tx, channel state.Channel, ids []string) {
	named := func(address provider.Address, person string) bool {
		sameAccount := address.Alias == channel.Alias && (address.Provider == "" || address.Provider == channel.Provider)
		return sameAccount && (slices.Contains(ids, address.Contact) || slices.Contains(ids, person))
	}
	if len(ids) == 0 {
		return
	}
	for _, id := range ids {
		tx.Revoke(channel.Address(id))
	}
	for _, binding := range state.Bindings.Scan(tx, state.KeyOf(channel.Alias)) {
		if named(binding.Address, binding.Person) {
			tx.Unbind(binding.Address)
			tx.Revoke(channel.Address(binding.Contact))
		}
	}
	for key, session := range state.Sessions.Scan(tx, "") {
		if session.Owner != nil && named(session.Owner.Address, session.Owner.ID) {
			session.Owner = nil
			state.Sessions.Put(tx, key, session)
			if session.Task == nil {
				b.sessions.Stop(tx, session.ID)
			}
		}
		for _, turn := range state.Turns.Scan(tx, key) {
			if tx.Revoked(turn.From) {
				tx.PutAside(session.ID, turn, revokedReason)
			}
		}
	}
	for key, letter := range state.Outbox.Scan(tx, state.KeyOf(channel.Alias)) {
		if tx.Revoked(letter.To) {
			state.Outbox.Delete(tx, key)
			letter.Error = revokedReason
			undeliverable(tx, letter)
		}
	}
}

// changeAllow acts on a new allow list. An empty one lets everyone in, and so cuts nobody off.
func (b *Bridge) changeAllow(tx *state.Tx, before, after state.Channel) {
	if len(after.Allow) > 0 {
		b.revoke(tx, before, slices.DeleteFunc(slices.Clone(before.Allow), func(id string) bool { return slices.Contains(after.Allow, id) }))
	}
	for _, id := range after.Allow {
		tx.Restore(after.Address(id))
	}
}
