package command

import (
	"strings"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

const nothingRunning = "Nothing is running. Write a message to begin."

// Commands answers the known commands.
type Commands struct {
	Conversations Conversations
	Work          Work
	Diffs         Diffs
	Outbox        *outbox.Outbox
}

// Request is a command, with where it was given.
type Request struct {
	Command
	From    state.Person
	ReplyTo provider.Address
	// Mark is what starts a command in the asker's app.
	Mark string
	// Binding covers the chat, and Target is the session that a message there would go to.
	Binding state.Binding
	Target  string
	// CanSpawn says that a message there would start a session, and Restart how /new would.
	CanSpawn bool
	// AlwaysSpawns says that every message there starts one, whatever the chat is bound to.
	AlwaysSpawns bool
	Restart      spawn.Restart
}

// request is a Request with its sessions looked up. A session that does not exist has no ID.
type request struct {
	Request
	// bound is the chat's own session, and target the one that the command is about.
	bound, target state.Session
	isOwner       bool
}

// typed writes a command as the asker has to type it.
func (r request) typed(name string) string { return r.Mark + name }

func say(text string) provider.Outgoing { return provider.Outgoing{Text: text} }

// Obey carries out a known command and answers it. It returns the session that the command was about.
// It does nothing for someone who may not give commands there, or where the bot has nothing to do.
func (c Commands) Obey(tx *state.Tx, given Request) (sessionID string, obeyed bool) {
	r := request{Request: given}
	r.bound, _ = state.Sessions.Get(tx, state.KeyOf(r.Binding.SessionID))
	r.target, _ = state.Sessions.Get(tx, state.KeyOf(r.Target))
	r.isOwner = access.IsOwner(tx, r.From, r.bound)

	if r.target.ID == "" && !r.CanSpawn {
		return "", false
	}
	if r.Binding.Person != "" && r.Binding.Person != r.From.ID {
		return "", false
	}

	about, answer := c.carryOut(tx, r)
	if answer.Text != "" {
		c.Outbox.Post(tx, r.ReplyTo, about.ID, answer)
	}
	return about.ID, true
}

// carryOut returns the answer, and the session that a reply to it is for.
func (c Commands) carryOut(tx *state.Tx, r request) (state.Session, provider.Outgoing) {
	e, _ := r.entry()
	if (e.forOwner || r.Argument != "") && !r.isOwner {
		return r.target, say("Only this bot's owner can do that. " + r.typed("help") + " shows what you can do.")
	}
	if e.name == "stop" && r.Argument != "" && len(pick(tx, r)) == 0 {
		return r.target, nothingStopped(r)
	}
	if name, _, hasMore := strings.Cut(r.Argument, " "); hasMore {
		alone := r.typed(e.name) + " " + markup.Literal(markup.Excerpt(name, maxTitle))
		return r.target, say("Nothing was done. Send " + alone + " by itself, and then your message.")
	}

	if r.AlwaysSpawns && (e.name == "switch" || (e.name == "new" && r.Argument != "")) {
		return r.target, say("This chat cannot move: its watcher is in mode spawn, so each message starts afresh.")
	}

	// A reply to one of these answers goes wherever the chat is by then.
	switch e.name {
	case "help":
		return state.Session{}, help(r)
	case "desk":
		// The desk takes this command itself from the person who gets it.
		return state.Session{}, say("The desk does not come to you. At the computer, desk_set can change that.")
	case "projects":
		return state.Session{}, listProjects(tx, r)
	case "list":
		return state.Session{}, c.Conversations.list(tx, r)
	case "new":
		return c.Conversations.start(tx, r)
	case "switch":
		return c.Conversations.switchTo(tx, r)
	}
	return c.actOnTarget(tx, r, e)
}

// actOnTarget carries out the commands that are about a conversation, which an argument can pick.
func (c Commands) actOnTarget(tx *state.Tx, r request, e entry) (state.Session, provider.Outgoing) {
	if r.Argument != "" {
		picked := pick(tx, r)
		if len(picked) == 0 {
			return r.target, noSuchConversation(r)
		}
		r.target = picked[0]
	}

	switch {
	case e.name == "stop":
		return r.target, c.Work.stop(tx, r)
	case e.name == "status":
		return r.target, c.Work.status(tx, r)
	case r.target.ID == "":
		return r.target, say(nothingRunning)
	case e.name == "retry":
		return r.target, c.Work.retry(tx, r)
	}
	return r.target, c.Diffs.send(tx, r)
}
