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

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/outbox"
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
	Sender      *outbox.Sender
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
}

// Result is what transmit_message and message_owner answer, whether they succeed or not.
type Result struct {
	Sent       bool   `json:"sent"`
	Bound      bool   `json:"bound"`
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

// Send sends a message, and binds only if all of it was sent.
func (t Transmitter) Send(ctx context.Context, m Message) Result {
	to, err := t.check(m)
	if err != nil {
		return NotSent(err)
	}
	attachments, err := t.Attachments.Read(m.Attachments, m.Root)
	if err != nil {
		return NotSent(err)
	}

	var receipts []provider.Receipt
	err = t.Sender.Send(ctx, outbox.Shipment{
		To:      to,
		Message: provider.Outgoing{Text: m.Text, Attachments: attachments},
		MaxWait: maxWait,
		OnStep: func(_ int, receipt provider.Receipt) error {
			receipts = append(receipts, receipt)
			return nil
		},
	})
	if err != nil {
		result := NotSent(err)
		result.PartsSent = len(receipts)
		return result
	}
	if len(receipts) == 0 {
		return NotSent(errNoContent)
	}

	m.To = to
	return t.record(m, receipts)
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

// record notes which session wrote a message that was sent, and makes its binding.
func (t Transmitter) record(m Message, receipts []provider.Receipt) Result {
	result := Result{Sent: true, Bound: m.Bind}
	if refs := receipts[0].Refs; len(refs) > 0 {
		result.MessageID = refs[0]
	}

	err := t.Store.Update(func(tx *state.Tx) error {
		var repliesFrom provider.Address
		for _, receipt := range receipts {
			repliesFrom = outbox.Remember(tx, m.To, m.SessionID, receipt)
		}
		if m.Bind {
			session, previous := access.Bind(tx, state.Binding{Address: repliesFrom, SessionID: m.SessionID})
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
