// Package route decides what becomes of each inbound message: a turn for a session, a new session,
// something that the bridge answers itself, or nothing.
package route

import (
	"cmp"
	"context"
	"strings"

	"agentgram/internal/bridge/approval"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/pair"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Action is what became of a message.
type Action string

const (
	Spawned   Action = "spawned"
	Routed    Action = "routed"
	Restarted Action = "restarted-routed"
	Skipped   Action = "skipped"
	Duplicate Action = "duplicate"
	Ignored   Action = "ignored"
	// Handled is for what the bridge answers itself: a command, an approval, a pairing code.
	Handled Action = "handled"
)

// notNamed is the reason for skipping a stranger who writes in a group that is bound to someone else's session.
const notNamed = "not_named"

// Verdict is the answer to a webhook, for one turn's worth of its messages.
type Verdict struct {
	Action    Action `json:"action"`
	SessionID string `json:"sessionId,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Router puts each message to the parts that may take it, in order.
type Router struct {
	Providers provider.Set
	Pairings  pair.Pairings
	Approvals *approval.Approvals
	Commands  command.Commands
	Delivery  Delivery
	Desk      Desk
	Ignored   *IgnoredSenders
	Outbox    *outbox.Outbox
	Group     *background.Group
}

// Route decides on messages and stores their ids and turns, all in the caller's change.
func (r Router) Route(tx *state.Tx, in Inlet, messages []provider.Message) ([]Verdict, error) {
	in.refusable = mayRefuse(in, messages)

	var verdicts []Verdict
	for _, batch := range batches(messages) {
		verdict, err := r.routeOne(tx, r.arrive(tx, in, batch))
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

func (r Router) arrive(tx *state.Tx, in Inlet, batch []provider.Message) arrival {
	a := arrival{Inlet: in, Message: batch[0], batch: batch}

	// A watcher is read afresh, since a pairing changes it from one message to the next.
	if in.WatcherID != "" {
		a.watcher, _ = state.Watchers.Get(tx, state.KeyOf(in.WatcherID))
		a.Channel = a.watcher.Channel
	}

	a.from = r.Providers.Canonical(provider.Address{
		Provider: a.Provider,
		Alias:    a.Alias,
		Source:   strings.TrimSpace(cmp.Or(a.Channel.Source, batch[0].Source)),
		Contact:  strings.TrimSpace(a.Contact),
		Thread:   a.Thread,
	})
	a.Sender = cmp.Or(a.Sender, a.from.Contact)
	a.followEdit(tx)
	return a
}

func (r Router) routeOne(tx *state.Tx, a arrival) (Verdict, error) {
	if a.Press != "" {
		r.acknowledgePress(tx, a)
	}

	// A wrong code is met with silence, like anything else from a stranger.
	if pair.Matches(tx, a.watcher, a.ownWords()) {
		a.noteIDs(tx)
		sessionID := r.Pairings.Complete(tx, a.watcher, a.person(), r.commandMark(a))
		return Verdict{Action: Handled, SessionID: sessionID}, nil
	}

	if !r.admits(a) {
		r.noteIgnored(tx, a)
		return Verdict{Action: Skipped}, nil
	}
	// This comes before the ids are noted: Slack sends a mention twice, and only one copy may say that it is one.
	if !a.forTheBot(tx) {
		return Verdict{Action: Ignored, Reason: "not_for_the_bot"}, nil
	}
	// Someone on the allow list has chosen this chat, so it may be answered even if it was once cut off.
	if len(a.Allow) > 0 {
		tx.Restore(a.from)
	}

	a.batch = a.noteIDs(tx)
	if len(a.batch) == 0 {
		return Verdict{Action: Duplicate}, nil
	}

	a.recoverAuthor(tx)
	given := command.Parse(a.ownWords())
	if verdict, taken := r.toDesk(tx, a, given); taken {
		return verdict, nil
	}
	paste, continues := continued(tx, a)
	if continues && !given.Known() {
		return Verdict{Action: Routed, SessionID: paste.SessionID}, r.Delivery.Pastes.extend(tx, a, paste)
	}
	if err := r.Delivery.Pastes.releaseHeld(tx, a.person()); err != nil {
		return Verdict{}, err
	}

	switch {
	case approval.IsAnswer(given):
		return r.answerRequest(tx, a, given), nil
	case a.Withheld != "" && a.AutoReply:
		return r.tellWithheld(tx, a), nil
	case given.Known() && a.AutoReply:
		return r.obey(tx, a, given), nil
	case a.Press != "":
		return Verdict{Action: Ignored, Reason: "unknown_button"}, nil
	}
	return r.deliver(tx, a)
}

// acknowledgePress stops the button's spinner, whoever pressed it, and says nothing more.
func (r Router) acknowledgePress(tx *state.Tx, a arrival) {
	acknowledge := func(ctx context.Context) { _ = r.Providers[a.Provider].Acknowledge(ctx, a.Alias, a.Press) }
	tx.After(func() { r.Group.Go(acknowledge) })
}

// answerRequest goes past the session's queue, which the request holds up.
func (r Router) answerRequest(tx *state.Tx, a arrival, answer command.Command) Verdict {
	switch r.Approvals.Answer(tx, a.person(), answer) {
	case approval.NotOpen:
		return Verdict{Action: Ignored, Reason: "no_such_request"}
	case approval.NotTheirs:
		return Verdict{Action: Skipped}
	}
	return Verdict{Action: Handled}
}

func (r Router) obey(tx *state.Tx, a arrival, given command.Command) Verdict {
	to := a.destination(tx)
	if a.shutOut(tx, to) {
		return Verdict{Action: Skipped, Reason: notNamed}
	}

	sessionID, obeyed := r.Commands.Obey(tx, command.Request{
		Command:      given,
		From:         a.person(),
		ReplyTo:      a.replyTo(),
		Mark:         r.commandMark(a),
		Binding:      to.binding,
		Target:       to.sessionID,
		CanSpawn:     a.canSpawn(),
		AlwaysSpawns: a.Mode == state.Spawn,
		Restart:      a.restart(to.binding),
	})
	if !obeyed {
		return Verdict{Action: Skipped}
	}
	return Verdict{Action: Handled, SessionID: sessionID}
}

// commandMark is what a person has to type before a command's name.
func (r Router) commandMark(a arrival) string {
	app, known := r.Providers[a.Provider]
	if known && app.Traits().KeepsSlash {
		return "!"
	}
	return "/"
}
