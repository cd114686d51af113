package access

import (
	"slices"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// IsOwner reports whether a person may use the owner's projects, in a chat that is bound to a session.
// On an account where someone has paired, that is they alone. Elsewhere it is whoever approves the
// session's commands, since they can already run anything on this computer.
func IsOwner(tx *state.Tx, person state.Person, bound state.Session) bool {
	for _, watcher := range state.Watchers.Scan(tx, "") {
		sameAccount := watcher.Provider == person.Provider && watcher.Alias == person.Alias
		if sameAccount && watcher.Paired != nil && slices.Contains(watcher.Allow, watcher.Paired.ID) {
			return watcher.Paired.ID == person.ID
		}
	}

	runsTools := bound.Permissions == state.Ask || bound.Permissions == state.Allow
	return runsTools && !bound.Stranger && bound.Owner != nil && bound.Owner.Is(person)
}

// InOwnersChat reports whether a chat may be shown a session's folder, tools and errors.
func InOwnersChat(tx *state.Tx, s state.Session, chat provider.Address) bool {
	if s.Stranger {
		return false
	}
	if s.Owner != nil && s.Owner.SameChat(chat) {
		return true
	}

	paired := PairedPerson(tx)
	return paired != nil && paired.SameChat(chat)
}
