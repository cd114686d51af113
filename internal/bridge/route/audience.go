package route

import (
	"slices"

	"agentgram/internal/bridge/approval"
	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// admits applies the allow list. A public account's watcher admits nobody without one.
func (r Router) admits(a arrival) bool {
	if len(a.Allow) == 0 {
		return a.WatcherID == "" || !r.Providers[a.Provider].Traits().Public
	}
	return slices.Contains(a.Allow, a.from.Contact) || slices.Contains(a.Allow, a.Sender)
}

// noteIgnored leaves out what a group's members say to each other.
func (r Router) noteIgnored(tx *state.Tx, a arrival) {
	if a.WatcherID != "" && (a.Audience == provider.Private || a.Audience == provider.ToBot) {
		r.Ignored.add(a.WatcherID, IgnoredSender{ID: a.Sender, Ts: tx.Now()})
	}
}

// forTheBot reports whether a message speaks to the bot. In a channel or group that takes a
// mention, the bot's own thread, or one of the bridge's commands where the bot is at work.
func (a arrival) forTheBot(tx *state.Tx) bool {
	if a.Audience == provider.Private {
		return true
	}

	// Only one item of an album has the caption that names the bot, and the items can come apart.
	album := state.KeyOf(a.Name, a.from.Source, a.from.Contact, "album", a.Batch)
	named := slices.ContainsFunc(a.batch, func(m provider.Message) bool { return m.Audience == provider.ToBot })
	if named && a.Batch != "" {
		state.Seen.Put(tx, album, tx.Now())
	}
	if named || state.Seen.Has(tx, album) {
		return true
	}
	// Likewise, only the first part of a paste names the bot.
	if _, continues := continued(tx, a); continues {
		return true
	}
	if a.Audience == provider.ToOthers {
		return false
	}

	// A thread that is in use is not forgotten.
	inOwnThread := state.Sent.Edit(tx, state.SentKey(a.from, a.RepliesTo), func(o *state.Origin) { o.Ts = tx.Now() })
	if inOwnThread {
		return true
	}

	given := command.Parse(a.ownWords())
	isCommand := approval.IsAnswer(given) || (given.Known() && a.AutoReply)
	return isCommand && a.destination(tx).bound
}

// named reports whether the owner chose the sender in person, and not only a group that they are in.
func (a arrival) named(binding state.Binding) bool {
	return slices.Contains(a.Allow, a.Sender) || a.Sender == binding.Person || a.Sender == binding.Contact
}

// intrudes reports whether a stranger in a group is writing to a session that is someone else's.
func (a arrival) intrudes(tx *state.Tx, to destination) bool {
	s, _ := state.Sessions.Get(tx, state.KeyOf(to.sessionID))
	return to.bound && !a.named(to.binding) && !s.Stranger
}

// noLongerStranger reports whether the sender's own chat is still bound to a stranger's session, although the owner
// has since put them in the allow list. A reply to an earlier session still goes there.
func (a arrival) noLongerStranger(tx *state.Tx, to destination) bool {
	s, _ := state.Sessions.Get(tx, state.KeyOf(to.sessionID))
	isOwnChat := to.binding.Contact == a.Sender && to.binding.SessionID == s.ID
	return s.Stranger && isOwnChat && slices.Contains(a.Allow, a.Sender)
}

// shutOut reports whether a stranger is kept from the session of their group. Being bound does not open
// it to the members, since writing to a group binds it. That takes the group's own id in the allow list.
func (a arrival) shutOut(tx *state.Tx, to destination) bool {
	return a.intrudes(tx, to) && !slices.Contains(a.Allow, a.from.Contact)
}
