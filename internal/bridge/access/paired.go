package access

import (
	"slices"

	"agentgram/internal/bridge/state"
)

// PairedPerson is whoever paired last and is still let in, or nil.
func PairedPerson(tx *state.Tx) *state.Person { return PairedWatcher(tx).Paired }

// PairedWatcher is the watcher through which that person paired.
func PairedWatcher(tx *state.Tx) state.Watcher {
	var latest state.Watcher
	for _, watcher := range state.Watchers.Scan(tx, "") {
		if watcher.PairedTs > latest.PairedTs && slices.Contains(watcher.Allow, watcher.Paired.ID) {
			latest = watcher
		}
	}
	return latest
}

// FromPaired reports whether a turn holds the words of the watcher's paired person, and nobody else's.
func FromPaired(watcher state.Watcher, turn state.Turn) bool {
	person := watcher.Paired
	if person == nil || person.Address != turn.From || turn.Untrusted {
		return false
	}

	// A turn does not say which member of a group wrote it.
	privateChat := person.ID == person.Contact
	return privateChat || len(watcher.Allow) == 1
}
