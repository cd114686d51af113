package route

import (
	"cmp"
	"slices"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// maxTitle is how many characters of its first message name a conversation.
const maxTitle = 40

// Delivery makes a message a turn, of the session that it is for or of a new one.
type Delivery struct {
	Pastes   Pastes
	Spawner  spawn.Spawner
	Sessions *session.Manager
}

// destination is the binding that covers a message, and the session that it is for.
type destination struct {
	bound     bool
	binding   state.Binding
	sessionID string
}

// destination picks the session whose message is replied to, else that of the thread, else that of the chat.
func (a arrival) destination(tx *state.Tx) destination {
	binding, bound := state.Bindings.Get(tx, state.AddressKey(a.from))

	// Every message in a thread replies to the thread's first, which says less than the thread's own binding.
	onlyInThread := bound && a.RepliesTo == a.Thread
	origin, repliesToSession := state.Sent.Get(tx, state.SentKey(a.from, a.RepliesTo))
	if repliesToSession && !onlyInThread && !tx.FinishedTask(origin.SessionID) {
		if !bound {
			binding, bound = tx.AnyBinding(a.from)
		}
		if !bound {
			binding, bound = state.Offers.Get(tx, state.AddressKey(a.from.Chat()))
		}
		if bound {
			return destination{bound: true, binding: binding, sessionID: origin.SessionID}
		}
	}

	if !bound && a.Thread != "" {
		binding, bound = state.Bindings.Get(tx, state.AddressKey(a.from.Chat()))
	}
	return destination{bound: bound, binding: binding, sessionID: binding.SessionID}
}

func (d Delivery) deliver(tx *state.Tx, a arrival) (Verdict, error) {
	to := a.destination(tx)
	switch {
	case a.canSpawn() && a.intrudes(tx, to):
		return d.toNewSession(tx, a, to)
	case a.canSpawn() && a.noLongerStranger(tx, to):
		return d.toNewSession(tx, a, destination{})
	case to.bound && a.Mode != state.Spawn:
		return d.toBoundSession(tx, a, to)
	case a.canSpawn():
		return d.toNewSession(tx, a, to)
	}
	return Verdict{Action: Skipped}, nil
}

func (d Delivery) toBoundSession(tx *state.Tx, a arrival, to destination) (Verdict, error) {
	s := access.SessionOrAttached(tx, to.sessionID)

	// A session reads its folder unasked and knows its history, so a stranger gets one of their own, or none.
	getsOwnSession := !s.Attached() && a.opensConversation(tx, to.binding)
	if a.shutOut(tx, to) && !getsOwnSession {
		return Verdict{Action: Skipped, Reason: notNamed}, nil
	}
	refresh(tx, to.binding, a.Provider)

	action := Routed
	switch {
	case s.Attached():
		// It has no process of ours, and cannot be copied. This may be the first that is stored of it.
		state.Sessions.Put(tx, state.KeyOf(s.ID), s)
	case getsOwnSession:
		fresh, err := d.Spawner.StartOver(tx, s, a.restart(to.binding))
		if err != nil {
			return Verdict{}, err
		}
		s = fresh
		action = Spawned
	case tx.Queued(s.ID) == 0 && !d.Sessions.Status(s.ID).Alive:
		action = Restarted
	}

	// What one member of a group may do unasked is not for the others.
	turn := a.turn(a.text())
	turn.Untrusted = turn.Untrusted || !a.named(to.binding)
	return Verdict{Action: action, SessionID: s.ID}, d.enqueue(tx, s, a, turn)
}

// refresh notes that a binding is in use, and which provider carries it if that was not known.
func refresh(tx *state.Tx, binding state.Binding, providerName string) {
	binding.LastSeenTs = tx.Now()
	if binding.Provider == "" && providerName != "" {
		binding.Provider = providerName
		access.Bind(tx, binding)
		return
	}
	tx.Bind(binding)
}

// opensConversation reports whether a message is in a new topic or thread, which gets a session of its own.
func (a arrival) opensConversation(tx *state.Tx, binding state.Binding) bool {
	if !a.AutoReply || a.Mode == state.Route || a.Thread == binding.Thread {
		return false
	}
	return !state.Sent.Has(tx, state.SentKey(a.from, a.RepliesTo))
}

// restart asks for a new session where the message was written, with the binding that covered it.
func (a arrival) restart(old state.Binding) spawn.Restart {
	return spawn.Restart{
		Binding:   state.Binding{Address: a.from, Mode: old.Mode, Person: old.Person},
		WatcherID: a.WatcherID,
		Named:     a.named(old),
	}
}

func (d Delivery) toNewSession(tx *state.Tx, a arrival, to destination) (Verdict, error) {
	named := slices.Contains(a.Allow, a.Sender)
	agent := a.watcher.Agent
	if !named {
		agent = spawn.ForStranger(agent)
	}

	s := d.Spawner.New(tx, agent)
	s.StartedIn = a.replyTo()
	if err := d.Spawner.Admit(tx, a.WatcherID, &s); err != nil {
		return Verdict{}, err
	}

	binding := state.Binding{Address: a.replyTo(), SessionID: s.ID, Mode: a.Mode}
	if named {
		s.Owner = &state.Person{Address: binding.Address, ID: a.Sender}
		binding.Person = a.Sender
	}

	// Mode spawn binds nobody, so the session needs leave to answer its sender.
	if a.Mode == state.Spawn {
		s.Contacts = []provider.Address{a.from.Chat()}
	}
	state.Sessions.Put(tx, state.KeyOf(s.ID), s)

	// A stranger does not take a chat from the session that it is bound to.
	if a.Mode == state.RouteOrSpawn && !to.bound {
		access.Bind(tx, binding)
	}
	return Verdict{Action: Spawned, SessionID: s.ID}, d.enqueue(tx, s, a, a.turn(a.fill(a.watcher.Template)))
}

func (d Delivery) enqueue(tx *state.Tx, s state.Session, a arrival, turn state.Turn) error {
	a.noteReceiver(tx, s.ID)

	// The thread under this message is now the session's own.
	if a.Opens != "" {
		state.Sent.Put(tx, state.SentKey(a.from, a.Opens), state.Origin{SessionID: s.ID, Ts: tx.Now()})
	}

	state.Sessions.Edit(tx, state.KeyOf(s.ID), func(stored *state.Session) {
		stored.Title = cmp.Or(stored.Title, markup.Excerpt(a.ownWords(), maxTitle))
	})
	return d.Pastes.add(tx, a, state.Paste{SessionID: s.ID, Sender: a.person(), Turn: turn})
}
