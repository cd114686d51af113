// Package spawn makes the records of new sessions, and keeps each watcher to its hourly limit.
package spawn

import (
	"cmp"
	"fmt"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/state"
)

// maxDelay bounds the line of sessions that wait for their watcher's hourly limit.
const maxDelay = 7 * 24 * time.Hour

// Spawner makes sessions. A session's process starts with its first turn.
type Spawner struct {
	Dir     state.Dir
	PerHour int
}

// New returns a session for the caller to complete and store. With no directory, it gets an empty one.
func (s Spawner) New(tx *state.Tx, agent state.Agent) state.Session {
	session := state.Session{Agent: agent, ID: uuid.NewString(), CreatedTs: tx.Now()}
	session.Cwd = cmp.Or(session.Cwd, s.Dir.Work(session.ID))
	return session
}

// ForStranger keeps only an agent's adapter and label. The owner's folder, servers, contacts and
// permissions are for the people whom the owner has named.
func ForStranger(agent state.Agent) state.Agent {
	return state.Agent{Adapter: agent.Adapter, Label: agent.Label, Permissions: state.Deny, Stranger: true}
}

// Admit starts at once the session of someone whom the owner has named, and schedules a stranger's.
func (s Spawner) Admit(tx *state.Tx, watcherID string, session *state.Session) error {
	if session.Stranger {
		return s.Schedule(tx, watcherID, session)
	}
	state.Watchers.Edit(tx, state.KeyOf(watcherID), func(w *state.Watcher) { w.Spawned++ })
	return nil
}

// Schedule counts a session against a watcher's hourly limit, and delays it if that is reached.
// A session that no watcher spawns has no limit.
func (s Spawner) Schedule(tx *state.Tx, watcherID string, session *state.Session) error {
	watcher, found := state.Watchers.Get(tx, state.KeyOf(watcherID))
	if !found {
		return nil
	}

	session.NotBeforeTs = s.NextStart(watcher)
	if session.NotBeforeTs > tx.Now()+maxDelay.Milliseconds() {
		return fmt.Errorf("%w: a week's worth of sessions is already waiting to start", state.ErrQueueFull)
	}

	watcher.Starts = append(watcher.Starts, max(tx.Now(), session.NotBeforeTs))
	watcher.Starts = watcher.Starts[max(0, len(watcher.Starts)-s.PerHour):]
	watcher.Spawned++
	state.Watchers.Put(tx, state.KeyOf(watcher.ID), watcher)
	return nil
}

// NextStart is the earliest time for a watcher's next session.
func (s Spawner) NextStart(watcher state.Watcher) int64 {
	if len(watcher.Starts) < s.PerHour {
		return 0
	}
	return watcher.Starts[len(watcher.Starts)-s.PerHour] + time.Hour.Milliseconds()
}

// Restart asks for a new conversation in a chat or thread that has a session.
type Restart struct {
	// Binding is what the new session gets, and WatcherID the watcher that it counts against, if any.
	Binding   state.Binding
	WatcherID string
	// Named says that the owner chose the asker in person. Anyone else gets a stranger's session.
	Named bool
}

// StartOver stores and binds a new session that is set up like an old one.
func (s Spawner) StartOver(tx *state.Tx, like state.Session, r Restart) (state.Session, error) {
	if !r.Named && !like.Stranger {
		like = state.Session{Agent: ForStranger(like.Agent)}
	}

	binding := r.Binding
	session := s.New(tx, like.Agent)
	session.Task = like.Task
	session.StartedIn = binding.Address
	if err := s.Admit(tx, r.WatcherID, &session); err != nil {
		return state.Session{}, err
	}

	if like.Owner != nil {
		owner := *like.Owner
		if owner.SameChat(binding.Address) {
			owner.Address = binding.Address
		}
		session.Owner = &owner
	}
	state.Sessions.Put(tx, state.KeyOf(session.ID), session)

	binding.SessionID = session.ID
	access.Bind(tx, binding)
	return session, nil
}
