package bridge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// parseCommand reads "/name argument", also as chat apps deliver it: after a mention of the bot,
// with "@bot" on the name, or with "!" where the app keeps "/" for itself.
func parseCommand(text string) (name, argument string) {
	const longest = 200
	if len(text) > longest {
		return "", ""
	}
	words := strings.Fields(text)
	if len(words) > 0 && (strings.HasPrefix(words[0], "<@") || strings.HasPrefix(words[0], "@")) {
		words = words[1:]
	}
	if len(words) == 0 || len(words) > 2 || (words[0][0] != '/' && words[0][0] != '!') {
		return "", ""
	}
	name, _, _ = strings.Cut(words[0][1:], "@")
	return strings.ToLower(name), strings.Join(words[1:], "")
}

// tryCommand obeys /new, /stop and /status, in chats where the bridge does the answering.
func (b *Bridge) tryCommand(tx *state.Tx, a arrival, binding state.Binding, target string) (verdict, bool) {
	name, argument := parseCommand(a.ownWords())
	if !a.AutoReply || argument != "" || !slices.Contains([]string{"new", "stop", "status", "start"}, name) {
		return verdict{}, false
	}
	if name == "new" {
		target = binding.SessionID // a session that is only quoted may be a task's, or trusted with more
	}
	session, bound := state.Sessions.Get(tx, state.KeyOf(target))
	var answer string
	switch {
	case !bound && (a.watcher == "" || a.Mode == state.Route), binding.Person != "" && binding.Person != a.Sender:
		return verdict{Action: skipped}, true
	case !bound:
		answer = "Nothing is running. Write a message to begin."
	case name == "status" || name == "start":
		answer = b.describe(tx, session, a.from)
	case session.Attached():
		answer = "This chat talks to a conversation that is open on your computer. Stop or clear it there."
	case name == "stop":
		answer = "Nothing was running."
		if b.sessions.Stop(tx, session.ID) > 0 {
			answer = "Stopped. Write again to carry on."
		}
	default:
		answer = "Too many conversations are waiting to start. Try again later."
		if fresh, err := b.startOver(tx, a, session, binding); err == nil {
			session, answer = fresh, "This is a new conversation."
		}
	}
	b.post(tx, a.replyTo(), session.ID, provider.Outgoing{Text: answer})
	return verdict{Action: handled, SessionID: session.ID}, true
}

func (b *Bridge) describe(tx *state.Tx, session state.Session, asker provider.Address) string {
	view := b.viewSession(tx, session)
	condition := "asleep, and wakes when you write"
	switch {
	case session.Attached():
		condition = "attached"
	case view.Busy:
		condition, view.Queued = "working", max(0, view.Queued-1)
	case view.Alive:
		condition = "idle"
	case view.Queued > 0:
		condition = "starting"
	}
	text := fmt.Sprintf("%s is %s. Messages waiting: %d.", cmp.Or(session.Label, session.Adapter, "Your agent"), condition, view.Queued)
	if session.LastError != "" && session.Owner != nil && session.Owner.SameChat(asker) {
		text += "\nLast error: " + session.LastError
	}
	return text
}
