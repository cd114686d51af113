package session

import (
	"cmp"
	"maps"
	"slices"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// OfChat lists, oldest first, the sessions with a process or waiting turns that a chat has started,
// owns, is bound to or has a turn in. It covers all threads of the chat, and no attached session.
func (m *Manager) OfChat(tx *state.Tx, chat provider.Address) []state.Session {
	m.mu.Lock()
	ids := slices.Collect(maps.Keys(m.workers))
	m.mu.Unlock()

	// A turn of the caller's own change has no worker yet.
	for _, binding := range state.Bindings.Scan(tx, state.KeyOf(chat.Alias, chat.Source, chat.Contact)) {
		if tx.Queued(binding.SessionID) > 0 {
			ids = append(ids, binding.SessionID)
		}
	}
	slices.Sort(ids)

	var sessions []state.Session
	for _, id := range slices.Compact(ids) {
		s, found := state.Sessions.Get(tx, state.KeyOf(id))
		if found && !s.Attached() && belongsTo(tx, s, chat) {
			sessions = append(sessions, s)
		}
	}
	slices.SortStableFunc(sessions, func(a, b state.Session) int { return cmp.Compare(a.CreatedTs, b.CreatedTs) })
	return sessions
}

func belongsTo(tx *state.Tx, s state.Session, chat provider.Address) bool {
	turn, _ := state.Turns.First(tx, state.KeyOf(s.ID))
	if s.StartedIn.SameChat(chat) || turn.From.SameChat(chat) {
		return true
	}
	if s.Owner != nil && s.Owner.SameChat(chat) {
		return true
	}
	return slices.ContainsFunc(tx.BindingsOf(s.ID), func(b state.Binding) bool { return b.SameChat(chat) })
}
