package command

import (
	"cmp"
	"fmt"

	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// Commands answers the known commands.
type Commands struct {
	Sessions *session.Manager
	Spawner  spawn.Spawner
	Outbox   *outbox.Outbox
}

// Request is a command, with where it was given.
type Request struct {
	Command
	From    state.Person
	ReplyTo provider.Address
	// Binding covers the chat, and Target is the session that a message there would go to.
	Binding state.Binding
	Target  string
	// CanSpawn says that a message there would start a session, and Restart how /new would.
	CanSpawn bool
	Restart  spawn.Restart
}

// Obey carries out a known command and answers it. It returns the session that the command was about.
// It does nothing for someone who may not give commands there, or where the bot has nothing to do.
func (c Commands) Obey(tx *state.Tx, r Request) (sessionID string, obeyed bool) {
	// A session that is only replied to may be a task's, or trusted with more, so /new never copies it.
	if r.Name == "new" {
		r.Target = r.Binding.SessionID
	}

	s, bound := state.Sessions.Get(tx, state.KeyOf(r.Target))
	if !bound && !r.CanSpawn {
		return "", false
	}
	if r.Binding.Person != "" && r.Binding.Person != r.From.ID {
		return "", false
	}

	var answer string
	switch {
	case !bound:
		answer = "Nothing is running. Write a message to begin."
	case r.Name == "status" || r.Name == "start":
		answer = c.status(tx, s, r.From.Address)
	case s.Attached():
		answer = "This chat talks to a conversation that is open on your computer. Stop or clear it there."
	case r.Name == "stop":
		answer = c.stop(tx, s)
	default:
		s, answer = c.startOver(tx, s, r)
	}

	c.Outbox.Say(tx, r.ReplyTo, s.ID, answer)
	return s.ID, true
}

func (c Commands) stop(tx *state.Tx, s state.Session) string {
	stopped := c.Sessions.Stop(tx, s.ID)
	if stopped == 0 {
		return "Nothing was running."
	}
	return "Stopped. Write again to carry on."
}

// startOver returns the session that the chat has afterwards.
func (c Commands) startOver(tx *state.Tx, old state.Session, r Request) (state.Session, string) {
	fresh, err := c.Spawner.StartOver(tx, old, r.Restart)
	if err != nil {
		return old, "Too many conversations are waiting to start. Try again later."
	}
	return fresh, "This is a new conversation."
}

func (c Commands) status(tx *state.Tx, s state.Session, asker provider.Address) string {
	process := c.Sessions.Status(s.ID)
	waiting := tx.Queued(s.ID)

	condition := "asleep, and wakes when you write"
	switch {
	case s.Attached():
		condition = "attached"
	case process.Busy:
		condition = "working"
		waiting = max(0, waiting-1)
	case process.Alive:
		condition = "idle"
	case waiting > 0:
		condition = "starting"
	}

	name := cmp.Or(s.Label, s.Adapter, "Your agent")
	text := fmt.Sprintf("%s is %s. Messages waiting: %d.", name, condition, waiting)

	// An error can quote the owner's files and paths.
	if s.LastError != "" && s.Owner != nil && s.Owner.SameChat(asker) {
		text += "\nLast error: " + s.LastError
	}
	return text
}
