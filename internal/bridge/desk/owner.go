// Package desk brings what needs the owner on their wires to their chat, and takes their decisions back.
//
// Wires follows the desk of each wire and posts each need once. Replies reads the owner's presses and
// words, and stores a decision. Decider carries it to the wire, which refuses one that is stale.
package desk

import (
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Owner is the one person who gets the desk, at the address where only they read it. There may be none.
func Owner(tx *state.Tx, providers provider.Set) (state.Person, bool) {
	setting, _ := state.DeskSettings.Get(tx, state.DeskKey)
	chosen := setting.Owner
	if chosen == nil {
		chosen = access.PairedPerson(tx)
	}
	if setting.Off || chosen == nil || tx.Revoked(chosen.Address) {
		return state.Person{}, false
	}

	// Someone who paired in a group or a channel gets the desk in private.
	owner := *chosen
	if private, hasGroups := providers[owner.Provider].(provider.PrivateChats); hasGroups {
		owner.Address = private.PrivateChat(owner.Address, owner.ID)
	}
	return owner, true
}

// samePerson compares people on one account, in whichever chat they are.
func samePerson(a, b state.Person) bool {
	return a.Provider == b.Provider && a.Alias == b.Alias && a.ID == b.ID
}
