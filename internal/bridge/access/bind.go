// Package access decides who reaches a session and who speaks for the owner: it binds contacts,
// knows who has paired, and cuts off those who are no longer let in.
package access

import (
	"cmp"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Bind ties an address to a session, and returns the session and the binding that it replaces.
// What the new binding leaves out is kept from that one.
func Bind(tx *state.Tx, binding state.Binding) (state.Session, state.Binding) {
	previous, _ := state.Bindings.Get(tx, state.AddressKey(binding.Address))
	binding.Provider = cmp.Or(binding.Provider, previous.Provider)
	binding.Person = cmp.Or(binding.Person, previous.Person)
	binding.Mode = cmp.Or(binding.Mode, state.RouteOrSpawn)
	binding.LastSeenTs = cmp.Or(binding.LastSeenTs, tx.Now())
	tx.Bind(binding)

	session := SessionOrAttached(tx, binding.SessionID)
	if session.Permissions == state.Ask {
		session.Owner = approver(session, binding)
	}
	state.Sessions.Put(tx, state.KeyOf(session.ID), session)
	return session, previous
}

// approver is who answers a session's permission requests once it has this binding.
func approver(session state.Session, binding state.Binding) *state.Person {
	if session.Owner != nil && state.AddressKey(session.Owner.Address) != state.AddressKey(binding.Address) {
		return session.Owner
	}
	return &state.Person{Address: binding.Address, ID: cmp.Or(binding.Person, binding.Contact)}
}

// Unbind stops routing a chat or one of its threads, and reports whether it was bound.
func Unbind(tx *state.Tx, address provider.Address) bool {
	found := tx.Unbind(address)
	if address.Thread != "" {
		return found
	}

	// Someone who is no longer bound approves nothing.
	for key, session := range state.Sessions.Scan(tx, "") {
		if session.Owner != nil && session.Owner.SameChat(address) {
			session.Owner = nil
			state.Sessions.Put(tx, key, session)
		}
	}
	return found
}

// SessionOrAttached returns a session. One that the bridge does not know is taken to be attached.
func SessionOrAttached(tx *state.Tx, id string) state.Session {
	if session, known := state.Sessions.Get(tx, state.KeyOf(id)); known {
		return session
	}
	return state.Session{ID: id, CreatedTs: tx.Now()}
}
