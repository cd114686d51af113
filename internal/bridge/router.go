package bridge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// What can become of an inbound message.
const (
	spawned   = "spawned"
	routed    = "routed"
	restarted = "restarted-routed"
	skipped   = "skipped"
	duplicate = "duplicate"
	ignored   = "ignored"
	// handled is for what the bridge answers itself: a command, an approval, a pairing code.
	handled = "handled"
)

type verdict struct {
	Action    string `json:"action"`
	SessionID string `json:"sessionId,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// inlet is a way in: an endpoint, a watcher, or POST /inbound.
type inlet struct {
	state.Channel
	// name scopes the ids of its messages.
	name string
	// watcher is the id of the watcher, if it is one. Only watchers can spawn.
	watcher string
}

// arrival is one turn's worth of messages from one sender.
type arrival struct {
	inlet
	provider.Message
	from  provider.Address
	batch []provider.Message
}

// route decides on messages and stores their ids and turns, all in the caller's change.
func (b *Bridge) route(tx *state.Tx, in inlet, messages []provider.Message) ([]verdict, error) {
	var verdicts []verdict
	for _, batch := range batches(messages) {
		if in.watcher != "" {
			// Read afresh, since a pairing changes it from one message to the next.
			watcher, _ := state.Watchers.Get(tx, state.KeyOf(in.watcher))
			in.Channel = watcher.Channel
		}
		a := arrival{inlet: in, Message: batch[0], batch: batch}
		a.from = b.canonical(provider.Address{
			Provider: in.Provider, Alias: in.Alias, Thread: a.Thread,
			Source: strings.TrimSpace(cmp.Or(in.Source, a.Source)), Contact: strings.TrimSpace(a.Contact),
		})
		a.Sender = cmp.Or(a.Sender, a.from.Contact)
		v, err := b.routeOne(tx, a)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

func batches(messages []provider.Message) [][]provider.Message {
	var all [][]provider.Message
	places := map[[2]string]int{}
	for _, m := range messages {
		key := [2]string{m.Contact, m.Batch}
		if at, ok := places[key]; ok && m.Batch != "" {
			all[at] = append(all[at], m)
		} else {
			places[key], all = len(all), append(all, []provider.Message{m})
		}
	}
	return all
}

func (b *Bridge) canonical(address provider.Address) provider.Address {
	if p, ok := b.providers[address.Provider]; ok {
		return p.Canonical(address)
	}
	return address
}

func (b *Bridge) routeOne(tx *state.Tx, a arrival) (verdict, error) {
	if a.Press != "" {
		b.acknowledgePress(tx, a)
	}
	if v, paired := b.tryPairing(tx, a); paired {
		return v, nil
	}
	if !b.admits(a) {
		return verdict{Action: skipped}, nil
	}
	// This comes before the ids are noted: Slack sends a mention twice, and only one copy may say that it is one.
	if !a.forTheBot(tx) {
		return verdict{Action: ignored, Reason: "not_for_the_bot"}, nil
	}
	if len(a.Allow) > 0 {
		tx.Restore(a.from)
	}
	if a.batch = a.unseen(tx); len(a.batch) == 0 {
		return verdict{Action: duplicate}, nil
	}
	if v, answered := b.tryApproval(tx, a); answered {
		return v, nil
	}

	binding, target, bound := a.resolve(tx)
	if v, obeyed := b.tryCommand(tx, a, binding, target); obeyed {
		return v, nil
	}
	switch {
	case bound && a.Mode != state.Spawn && !a.intrudes(tx, binding, target):
		return b.deliver(tx, a, binding, target)
	case a.watcher != "" && a.Mode != state.Route:
		return b.spawn(tx, a)
	}
	return verdict{Action: skipped}, nil
}

// admits applies the allow list. A public account's watcher admits nobody without one.
func (b *Bridge) admits(a arrival) bool {
	if len(a.Allow) == 0 {
		return a.watcher == "" || !b.providers[a.Provider].Traits().Public
	}
	return slices.Contains(a.Allow, a.from.Contact) || slices.Contains(a.Allow, a.Sender)
}

// forTheBot reports whether a message speaks to the bot. In a channel or group that takes a
// mention, the bot's own thread, or one of the bridge's commands where the bot is at work.
func (a arrival) forTheBot(tx *state.Tx) bool {
	// Only one item of an album has the caption that names the bot, and the items can come apart.
	album := state.KeyOf(a.name, a.from.Source, a.from.Contact, "album", a.Batch)
	switch {
	case a.Audience == provider.Private:
		return true
	case slices.ContainsFunc(a.batch, func(m provider.Message) bool { return m.Audience == provider.ToBot }):
		if a.Batch != "" {
			state.Seen.Put(tx, album, tx.Now())
		}
		return true
	case a.Audience == provider.ToOthers:
		return false
	}
	inOwnThread := state.Sent.Edit(tx, sentKey(a.from, a.RepliesTo), func(o *state.Origin) { o.Ts = tx.Now() })
	name, _ := parseCommand(a.ownWords())
	_, _, bound := a.resolve(tx)
	isCommand := bound && a.AutoReply && slices.Contains([]string{"new", "stop", "status", "allow", "refuse"}, name)
	return inOwnThread || isCommand || state.Seen.Has(tx, album)
}

// ownWords are the sender's, and the only ones that can be a command or a pairing code.
func (a arrival) ownWords() string {
	var texts []string
	for _, m := range a.batch {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// unseen records the ids of the batch, and returns the messages that were new.
func (a arrival) unseen(tx *state.Tx) []provider.Message {
	return slices.DeleteFunc(slices.Clone(a.batch), func(m provider.Message) bool {
		if m.ID == "" {
			return false
		}
		key := state.KeyOf(a.name, a.from.Source, a.from.Contact, m.ID)
		seen := state.Seen.Has(tx, key)
		if !seen {
			state.Seen.Put(tx, key, now())
		}
		return seen
	})
}

// resolve finds the binding that covers a message, and the session that it is for: the one
// whose message it quotes, else that of its thread, else that of its chat.
func (a arrival) resolve(tx *state.Tx) (binding state.Binding, session string, bound bool) {
	binding, bound = state.Bindings.Get(tx, state.AddressKey(a.from))
	// Every message in a thread quotes the thread's first, which singles out no session.
	if a.RepliesTo != "" && (!bound || a.RepliesTo != a.Thread) {
		if origin, ok := state.Sent.Get(tx, sentKey(a.from, a.RepliesTo)); ok && !finishedTask(tx, origin.SessionID) {
			if !bound {
				binding, bound = tx.AnyBinding(a.from, "")
			}
			if bound {
				return binding, origin.SessionID, true
			}
		}
	}
	if !bound && a.Thread != "" {
		binding, bound = state.Bindings.Get(tx, state.AddressKey(a.from.Chat()))
	}
	return binding, binding.SessionID, bound
}

func sentKey(to provider.Address, ref string) state.Key {
	return state.AddressKey(to.Chat()) + state.KeyOf(ref)
}

func (b *Bridge) deliver(tx *state.Tx, a arrival, binding state.Binding, target string) (verdict, error) {
	if binding.LastSeenTs = now(); binding.Provider == "" && a.Provider != "" {
		binding.Provider = a.Provider
		bind(tx, binding)
	} else {
		tx.Bind(binding)
	}
	session, _ := state.Sessions.Get(tx, state.KeyOf(target))

	action := routed
	switch {
	case session.Attached():
	case a.AutoReply && a.Mode != state.Route && a.Thread != binding.Thread && !state.Sent.Has(tx, sentKey(a.from, a.RepliesTo)):
		var err error
		if session, err = b.startOver(tx, a, session, binding); err != nil {
			return verdict{}, err
		}
		action = spawned
	case tx.Queued(target) == 0 && !b.sessions.Status(target).Alive:
		action = restarted
	}
	return verdict{Action: action, SessionID: session.ID}, b.enqueueArrival(tx, session, a, a.text())
}

func (a arrival) text() string {
	var texts []string
	for _, m := range a.batch {
		if text := markedText(m); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// replyTo is where an answer goes, which can be a thread that the answer itself starts.
func (a arrival) replyTo() provider.Address {
	to := a.from
	if a.AutoReply {
		to.Thread = cmp.Or(to.Thread, a.Opens)
	}
	return to
}

func (b *Bridge) enqueueArrival(tx *state.Tx, session state.Session, a arrival, text string) error {
	turn := state.Turn{Text: text, From: a.replyTo(), Ref: a.Ref, AutoReply: a.AutoReply}
	for _, m := range a.batch {
		turn.Files = append(turn.Files, m.Files...)
		turn.Untrusted = turn.Untrusted || len(m.Quotations) > 0
	}
	if a.Opens != "" {
		state.Sent.Put(tx, sentKey(a.from, a.Opens), state.Origin{SessionID: session.ID, Ts: now()})
	}
	_, err := b.enqueue(tx, session, turn)
	return err
}

func (b *Bridge) enqueue(tx *state.Tx, session state.Session, turn state.Turn) (uint64, error) {
	b.wake(tx, session)
	return tx.Enqueue(session.ID, turn)
}

// wake has a session notice its queue once the change is on disk.
func (b *Bridge) wake(tx *state.Tx, session state.Session) {
	if session.Attached() {
		tx.After(func() { b.listeners.notify(session.ID) })
	} else {
		tx.After(func() { b.sessions.Wake(session.ID) })
	}
}

// bind ties an address to a session, which becomes an attached one if the bridge does not know it.
func bind(tx *state.Tx, binding state.Binding) (session state.Session, previous state.Binding) {
	key := state.KeyOf(binding.SessionID)
	session = sessionOrAttached(tx, binding.SessionID)
	previous, _ = state.Bindings.Get(tx, state.AddressKey(binding.Address))
	binding.Mode, binding.Person = cmp.Or(binding.Mode, state.RouteOrSpawn), cmp.Or(binding.Person, previous.Person)
	binding.Provider, binding.LastSeenTs = cmp.Or(binding.Provider, previous.Provider), cmp.Or(binding.LastSeenTs, now())
	if session.Permissions == state.Ask && (session.Owner == nil || state.AddressKey(session.Owner.Address) == state.AddressKey(binding.Address)) {
		session.Owner = &state.Person{Address: binding.Address, ID: cmp.Or(binding.Person, binding.Contact)}
	}
	state.Sessions.Put(tx, key, session)
	tx.Bind(binding)
	return session, previous
}

func sessionOrAttached(tx *state.Tx, id string) state.Session {
	if session, known := state.Sessions.Get(tx, state.KeyOf(id)); known {
		return session
	}
	return state.Session{ID: id, CreatedTs: now()}
}

// stale reports whether a "last seen" time is worth a write.
func stale(ts int64) bool { return time.Since(time.UnixMilli(ts)) > time.Second }
