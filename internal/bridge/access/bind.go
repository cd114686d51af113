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
		session.Owner = approver(tx, session, binding)
	}
	state.Sessions.Put(tx, state.KeyOf(session.ID), session)
	return session, previous
}

// approver is who answers a session's permission requests once it has this binding. Being written to
// does not make a contact the one, if someone has paired or if the agent could choose among several.
func approver(tx *state.Tx, session state.Session, binding state.Binding) *state.Person {
	if owner := session.Owner; owner != nil {
		// The binding may have learnt which provider carries the chat.
		if state.AddressKey(owner.Address) == state.AddressKey(binding.Address) {
			owner.Address = binding.Address
		}
		return owner
	}

	if paired := PairedPerson(tx); paired != nil {
		return paired
	}
	if len(session.Contacts) > 1 {
		return nil
	}
	return &state.Person{Address: binding.Address, ID: cmp.Or(binding.Person, binding.Contact)}
}

// NameApprover has a binding's person answer its session's permission requests, if the session asks.
func NameApprover(tx *state.Tx, binding state.Binding) {
	state.Sessions.Edit(tx, state.KeyOf(binding.SessionID), func(s *state.Session) {
		if s.Permissions == state.Ask {
			s.Owner = &state.Person{Address: binding.Address, ID: binding.Person}
		}
	})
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
