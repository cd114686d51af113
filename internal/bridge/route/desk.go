package route

import (
	"slices"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// DeskSession starts what is kept in place of a session for a message from the desk, or to it.
const DeskSession = "desk:"

// Desk takes the owner's decisions on what their wires need.
type Desk interface {
	// Take reports whether a message is for the desk, and deals with it if so.
	Take(*state.Tx, DeskMessage) (taken, fromOwner bool)
}

// DeskMessage is what a person sent, as far as the desk cares.
type DeskMessage struct {
	From    state.Person
	ReplyTo provider.Address
	Command command.Command
	Pressed bool
	// Words are the sender's own. Mixed means that a file or someone else's words came with them.
	Words string
	Mixed bool
	// IsReply says that it answers a message, and Answers is the session that wrote that one, if known.
	IsReply bool
	Answers string
}

// toDesk offers a message to the owner's desk, and reports whether that took it.
func (r Router) toDesk(tx *state.Tx, a arrival, given command.Command) (Verdict, bool) {
	origin, _ := state.Sent.Get(tx, state.SentKey(a.from, a.RepliesTo))

	taken, fromOwner := r.Desk.Take(tx, DeskMessage{
		From:    a.person(),
		ReplyTo: a.replyTo(),
		Command: given,
		Pressed: a.Press != "",
		Words:   a.ownWords(),
		Mixed:   slices.ContainsFunc(a.batch, isMixed),
		IsReply: a.RepliesTo != "" || a.Edits != "",
		Answers: origin.SessionID,
	})
	if taken && a.Press == "" {
		a.noteReceiver(tx, DeskSession)
	}
	if !fromOwner {
		return Verdict{Action: Skipped}, taken
	}
	return Verdict{Action: Handled}, taken
}

// isMixed passes over the words that a reply picked from the message which it answers.
func isMixed(m provider.Message) bool {
	isTheirs := func(quotation provider.Quotation) bool {
		return quotation.Forwarded || quotation.At > 0 || m.RepliesTo == ""
	}
	return len(m.Files) > 0 || slices.ContainsFunc(m.Quotations, isTheirs)
}
