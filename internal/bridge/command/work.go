package command

import (
	"slices"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/progress"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const runsElsewhere = "This chat talks to a conversation that is open on your computer. Stop or clear it there."

// Work obeys /status, /stop and /retry, which cover all that a chat started.
type Work struct {
	Store    *state.Store
	Sessions *session.Manager
	Requests progress.Requests
	Queue    queue.Queue
	Outbox   *outbox.Outbox
}

// running reports whether a session has anything that /stop would end.
func (w Work) running(tx *state.Tx, s state.Session) bool {
	return !s.Attached() && (tx.Queued(s.ID) > 0 || w.Sessions.Status(s.ID).Background)
}

// others lists what runs for the asker in this chat, apart from the command's own target.
func (w Work) others(tx *state.Tx, r request) []state.Session {
	return slices.DeleteFunc(w.Sessions.OfChat(tx, r.From.Chat()), func(s state.Session) bool {
		return s.ID == r.target.ID || !w.running(tx, s) || !r.controls(tx, s)
	})
}

// controls reports whether the asker may see and stop a session that is not the one they are writing to.
func (r request) controls(tx *state.Tx, s state.Session) bool {
	chat := r.From.Address
	turn, _ := state.Turns.First(tx, state.KeyOf(s.ID))
	askedHere := turn.From.SameChat(chat) && !turn.FromWire
	startedHere := s.StartedIn.SameChat(chat) || s.ID == r.bound.ID

	// A task, or another chat's turn, is not this chat's work just because its requests come here.
	if !askedHere && !startedHere {
		return false
	}

	// In a group, nothing says which member an ownerless session works for.
	isPrivateChat := r.From.ID == chat.Contact
	return r.isOwner || isPrivateChat || (s.Owner != nil && s.Owner.Is(r.From))
}

// stop ends all that the chat started. In a topic or thread it ends what was started there, and offers the rest.
func (w Work) stop(tx *state.Tx, r request) provider.Outgoing {
	covered := []state.Session{r.target}
	var left []state.Session
	for _, s := range w.others(tx, r) {
		if r.covers(tx, s) {
			covered = append(covered, s)
		} else {
			left = append(left, s)
		}
	}

	var stopped []string
	for _, s := range covered {
		if !s.Attached() && w.Sessions.Stop(tx, s.ID) > 0 {
			stopped = append(stopped, markup.Literal(title(tx, r, s)))
		}
	}

	var answer provider.Outgoing
	switch {
	case len(stopped) > 0:
		answer.Text = "Stopped. Write again to carry on, or send " + r.typed("retry") + "."
		if r.isOwner {
			answer.Text += "\n\n- " + strings.Join(stopped, "\n- ")
		}
	case r.target.ID != "" && r.target.Attached():
		answer.Text = runsElsewhere
	case len(left) > 0:
		answer.Text = "Nothing was running there."
	default:
		answer.Text = "Nothing was running."
	}

	if len(left) > 0 {
		answer.Text += "\n\nOther work in this chat is still running."
	}
	if r.isOwner {
		offer(tx, r, &answer, "Stop", left)
	}
	return answer
}

// nothingStopped answers a /stop whose words name no conversation. "/stop right now" means everything,
// but a mistyped project does not, so the asker decides.
func nothingStopped(r request) provider.Outgoing {
	answer := noSuchConversation(r)
	answer.Text = "**Nothing was stopped.** " + answer.Text
	answer.Buttons = []provider.Button{{Label: "Stop everything", Command: "/stop"}}
	return answer
}

// covers reports whether a /stop is meant for another session than its target.
func (r request) covers(tx *state.Tx, s state.Session) bool {
	if r.Argument != "" {
		return slices.ContainsFunc(pick(tx, r), func(picked state.Session) bool { return picked.ID == s.ID })
	}

	thread := r.From.Thread
	turn, _ := state.Turns.First(tx, state.KeyOf(s.ID))
	return thread == "" || s.StartedIn.Thread == thread || turn.From.Thread == thread
}
