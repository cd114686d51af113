package bridge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// maxSpawnDelay bounds the line of sessions that wait for their watcher's hourly limit.
const maxSpawnDelay = 24 * time.Hour

// newSession gives a session with no directory an empty one of its own.
func (b *Bridge) newSession(agent state.Agent) state.Session {
	session := state.Session{Agent: agent, ID: uuid.NewString(), CreatedTs: now()}
	session.Cwd = cmp.Or(session.Cwd, launch.ScratchDir(b.config.StateDir, session.ID))
	return session
}

// forStranger keeps only an agent's adapter and label. The owner's folder, servers, contacts and
// permissions are for the people whom the owner has named.
func forStranger(agent state.Agent) state.Agent {
	return state.Agent{Adapter: agent.Adapter, Label: agent.Label, Permissions: state.Deny, Stranger: true}
}

// named reports whether the owner chose the sender in person, and not only a group that they are in.
func (a arrival) named(binding state.Binding) bool {
	return slices.Contains(a.Allow, a.Sender) || a.Sender == binding.Person || a.Sender == binding.Contact
}

// intrudes reports whether a stranger in a group is writing to a session that is someone else's. A
// watcher that can spawn gives them a session of their own instead.
func (a arrival) intrudes(tx *state.Tx, binding state.Binding, target string) bool {
	session, _ := state.Sessions.Get(tx, state.KeyOf(target))
	return a.watcher != "" && a.Mode != state.Route && !a.named(binding) && !session.Stranger
}

// spawn starts a session for a message that came through a watcher.
func (b *Bridge) spawn(tx *state.Tx, a arrival) (verdict, error) {
	watcher, _ := state.Watchers.Get(tx, state.KeyOf(a.watcher))
	named := slices.Contains(watcher.Allow, a.Sender)
	agent := watcher.Agent
	if !named {
		agent = forStranger(agent)
	}
	session := b.newSession(agent)
	if err := b.schedule(tx, &watcher, &session); err != nil {
		return verdict{}, err
	}
	binding := state.Binding{Address: a.replyTo(), SessionID: session.ID, Mode: a.Mode}
	// A stranger does not take a chat from the session that it is bound to.
	_, _, taken := a.resolve(tx)
	binds := a.Mode == state.RouteOrSpawn && !taken
	if a.Mode == state.Spawn {
		session.Contacts = []provider.Address{a.from.Chat()}
	}
	if named {
		session.Owner = &state.Person{Address: binding.Address, ID: a.Sender}
		binding.Person = a.Sender
	}
	state.Sessions.Put(tx, state.KeyOf(session.ID), session)
	if binds {
		bind(tx, binding)
	}
	return verdict{Action: spawned, SessionID: session.ID}, b.enqueueArrival(tx, session, a, a.fill(watcher.Template))
}

// schedule counts a session against its watcher's hourly limit, and delays it if that is reached.
func (b *Bridge) schedule(tx *state.Tx, watcher *state.Watcher, session *state.Session) error {
	session.NotBeforeTs = b.nextStart(*watcher)
	if time.Until(time.UnixMilli(session.NotBeforeTs)) > maxSpawnDelay {
		return fmt.Errorf("%w: a day's worth of sessions is already waiting to start", state.ErrQueueFull)
	}
	watcher.Starts = append(watcher.Starts, max(now(), session.NotBeforeTs))
	watcher.Starts = watcher.Starts[max(0, len(watcher.Starts)-b.config.Limits.SpawnsPerHour):]
	watcher.Spawned++
	state.Watchers.Put(tx, state.KeyOf(watcher.ID), *watcher)
	return nil
}

// nextStart is the earliest time for a watcher's next session.
func (b *Bridge) nextStart(watcher state.Watcher) int64 {
	if over := len(watcher.Starts) - b.config.Limits.SpawnsPerHour; over >= 0 {
		return watcher.Starts[over] + time.Hour.Milliseconds()
	}
	return 0
}

// fill substitutes in one pass, so that a placeholder in a message stays as it was written.
func (a arrival) fill(template string) string {
	events := make([]json.RawMessage, len(a.batch))
	for i, m := range a.batch {
		events[i] = m.Raw
	}
	return strings.NewReplacer(
		"{{source}}", a.from.Source, "{{contact_ref}}", a.from.Contact, "{{text}}", a.text(),
		"{{count}}", strconv.Itoa(len(a.batch)), "{{messages_json}}", compactJSON(events),
	).Replace(cmp.Or(template, "{{text}}"))
}

// startOver binds a message's address to a new session that is set up like an old one, or
// for a stranger, to a stranger's session of the same adapter.
func (b *Bridge) startOver(tx *state.Tx, a arrival, like state.Session, binding state.Binding) (state.Session, error) {
	if !like.Stranger && !a.named(binding) {
		like = state.Session{Agent: forStranger(like.Agent)}
	}
	session, at := b.newSession(like.Agent), a.from
	session.Task = like.Task
	if watcher, ok := state.Watchers.Get(tx, state.KeyOf(a.watcher)); ok {
		if err := b.schedule(tx, &watcher, &session); err != nil {
			return session, err
		}
	}
	if like.Owner != nil {
		session.Owner = new(*like.Owner)
		if session.Owner.SameChat(at) {
			session.Owner.Address = at
		}
	}
	state.Sessions.Put(tx, state.KeyOf(session.ID), session)
	bind(tx, state.Binding{Address: at, SessionID: session.ID, Mode: binding.Mode, Person: binding.Person})
	return session, nil
}
