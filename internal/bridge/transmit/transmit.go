// Package transmit sends what an agent writes to a person of its own accord, and binds that person
// to its session so that the reply returns there.
package transmit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const (
	maxTextBytes = 200_000
	// maxWait keeps a provider's requests to slow down from outlasting the caller.
	maxWait = 45 * time.Second
)

var errNoContent = errors.New("text or attachments required")

// Transmitter sends a message while its caller waits.
type Transmitter struct {
	Store       *state.Store
	Providers   provider.Set
	Outbox      *outbox.Outbox
	Attachments files.Attachments
	Listeners   *attached.Listeners
	// DefaultProvider carries a message that names none.
	DefaultProvider string
}

// Message is one thing to send for a session.
type Message struct {
	To          provider.Address
	SessionID   string
	Text        string
	Attachments []files.Attachment
	// Root, if set, is the folder that the attachments must lie in.
	Root string
	Bind bool
	// Durable has the outbox take over a message that cannot be sent at once.
	Durable bool
}

// Result is what transmit_message and message_owner answer, whether they succeed or not.
type Result struct {
	Sent       bool   `json:"sent"`
	Bound      bool   `json:"bound"`
	Queued     bool   `json:"queued,omitempty"`
	MessageID  string `json:"message_id,omitempty"`
	Previous   string `json:"previous_session_id,omitempty"`
	Note       string `json:"note,omitempty"`
	Error      string `json:"error,omitempty"`
	Blocked    string `json:"blocked_reason,omitempty"`
	Suggestion string `json:"suggestion,omitempty"`
	PartsSent  int    `json:"parts_sent,omitempty"`
}

// NotSent is the result of a message that failed.
func NotSent(err error) Result {
	result := Result{Error: err.Error()}
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		result.Blocked = refusal.Blocked
		result.Suggestion = refusal.Suggestion
	}
	return result
}

// Send sends a message, and binds only if all of it was sent or waits in the outbox.
func (t Transmitter) Send(ctx context.Context, m Message) Result {
	to, err := t.check(m)
	if err != nil {
		return NotSent(err)
	}
	attachments, err := t.Attachments.Read(m.Attachments, m.Root)
	if err != nil {
		return NotSent(err)
	}

	m.To = to
	if !provider.Blank(m.Text) {
		err := t.Store.View(func(tx *state.Tx) {
			writer, _ := state.Sessions.Get(tx, state.KeyOf(m.SessionID))
			m.Text = project.Heading(tx, writer, to) + m.Text
		})
		if err != nil {
			return NotSent(err)
		}
	}

	outgoing := provider.Outgoing{Key: uuid.NewString(), Text: m.Text, Attachments: attachments}
	m.Durable = m.Durable && fitsOutbox(attachments)
	if m.Durable && t.heldUp(to) {
		return t.keep(m, state.Letter{Message: outgoing}, nil)
	}

	var first, last outbox.Part
	err = t.Outbox.Sender.Send(ctx, outbox.Shipment{
		To:        to,
		SessionID: m.SessionID,
		Message:   outgoing,
		MaxWait:   maxWait,
		OnStep: func(tx *state.Tx, part outbox.Part) {
			if part.Number == 1 {
				first = part
			}
			last = part
			expectReply(tx, m, part.RepliesFrom)
		},
	})

	switch {
	case err != nil && m.Durable:
		return t.keep(m, state.Letter{Message: outgoing, StepsDone: last.Number}, err)
	case err != nil:
		result := NotSent(err)
		result.PartsSent = last.Number
		return result
	case last.Number == 0:
		return NotSent(errNoContent)
	}
	return t.record(m, first, last)
}

// expectReply prepares for a reply to a part, which can come before the rest is sent or though it never is.
func expectReply(tx *state.Tx, m Message, from provider.Address) {
	state.Sessions.Put(tx, state.KeyOf(m.SessionID), access.SessionOrAttached(tx, m.SessionID))
	tx.MarkAnswered(m.SessionID, from)

	if _, bound := tx.AnyBinding(from); m.Bind && !bound {
		offer := state.Binding{Address: from, SessionID: m.SessionID, Mode: state.RouteOrSpawn, LastSeenTs: tx.Now()}
		state.Offers.Put(tx, state.AddressKey(from.Chat()), offer)
	}
}

// check returns the message's address with its defaults filled in.
func (t Transmitter) check(m Message) (provider.Address, error) {
	to := m.To
	to.Provider = cmp.Or(to.Provider, t.DefaultProvider)
	p, err := t.Providers.Find(to.Provider, provider.Sends)
	if err != nil {
		return to, err
	}
	to.Alias = cmp.Or(to.Alias, p.Traits().DefaultAlias)
	to = p.Canonical(to)

	size := len(m.Text)
	for _, file := range m.Attachments {
		size += len(file.Caption)
	}

	switch {
	case provider.Blank(m.Text) && len(m.Attachments) == 0:
		return to, errNoContent
	case size > maxTextBytes:
		return to, fmt.Errorf("the text is %d bytes, and the limit is %d; send it as an attachment", size, maxTextBytes)
	case to.Alias == "":
		return to, fmt.Errorf("alias required for %s provider", to.Provider)
	case to.Source == "" && !p.Traits().Rooms:
		return to, errors.New("source is required")
	}
	return to, nil
}

// record makes the binding of a message that was sent.
func (t Transmitter) record(m Message, first, last outbox.Part) Result {
	result := Result{Sent: true, Bound: m.Bind}
	if len(first.Refs) > 0 {
		result.MessageID = first.Refs[0]
	}

	err := t.Store.Update(func(tx *state.Tx) error {
		if m.Bind {
			session, previous := access.Bind(tx, state.Binding{Address: last.RepliesFrom, SessionID: m.SessionID})
			t.addNotes(&result, session, previous)
		}
		return nil
	})
	if err != nil {
		result.Bound = false
		result.Error = "the message was sent, but its binding was not stored: " + err.Error()
	}
	return result
}

// addNotes points out what may be a mistyped session id.
func (t Transmitter) addNotes(result *Result, session state.Session, previous state.Binding) {
	var notes []string
	if session.Attached() && !session.Fetched && !t.Listeners.Known(session.ID) {
		notes = append(notes, "The bridge did not start this session and it has never fetched, "+
			"so replies will wait until inbound_next is called with its id.")
	}

	if previous.SessionID != "" && previous.SessionID != session.ID {
		result.Previous = previous.SessionID
		notes = append(notes,
			fmt.Sprintf("This contact was bound to session %s, which no longer gets their messages.", result.Previous))
	}
	result.Note = strings.Join(notes, " ")
}
