// Package approval answers an agent's permission requests: by its session's setting, or by asking
// the session's owner in their chat.
package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const (
	codeLength = 12
	// maxShown is the most that anyone will read on a phone. A longer request is refused, since
	// nobody should approve what they were not shown.
	maxShown = 20_000
)

// Approvals holds the open requests. They live in memory, like the agents that asked.
type Approvals struct {
	Store  *state.Store
	Outbox *outbox.Outbox
	// Timeout is how long a person has to answer.
	Timeout time.Duration

	open sync.Map // a code, to its openRequest
}

type openRequest struct {
	sessionID string
	person    state.Person
	decision  chan bool
}

// Permit reports whether a session may do what it asks in this turn. It may wait for a person.
func (a *Approvals) Permit(ctx context.Context, s state.Session, turn state.Turn, request session.Request) bool {
	if s.Permissions == state.Allow && !turn.Untrusted {
		return true
	}

	mayAsk := s.Permissions == state.Ask || s.Permissions == state.Allow
	if !mayAsk || s.Owner == nil {
		return false
	}

	// The owner is asked in the thread where they wrote.
	to := s.Owner.Address
	if turn.From.SameChat(to) && turn.From.Provider != "" {
		to = turn.From
	}
	return a.ask(ctx, s, to, describe(request))
}

func (a *Approvals) ask(ctx context.Context, s state.Session, to provider.Address, what string) bool {
	post := func(message provider.Outgoing) error {
		return a.Store.Update(func(tx *state.Tx) error {
			a.Outbox.PostFleeting(tx, to, s.ID, message)
			return nil
		})
	}

	who := cmp.Or(s.Label, s.Adapter)
	if len(what) > maxShown {
		_ = post(provider.Outgoing{Text: who + " asked for something too long to show here, so it was refused."})
		return false
	}

	code := rand.Text()[:codeLength]
	request := openRequest{sessionID: s.ID, person: *s.Owner, decision: make(chan bool, 1)}
	a.open.Store(code, request)
	defer a.open.Delete(code)

	timeout := a.Store.Clock().After(a.Timeout)
	err := post(provider.Outgoing{
		Text: fmt.Sprintf("**%s asks for permission**\n%s", who, markup.Fence(what)),
		Buttons: []provider.Button{
			{Label: "Allow", Command: "/allow " + code},
			{Label: "Refuse", Command: "/refuse " + code},
		},
	})
	if err != nil {
		return false
	}

	select {
	case allowed := <-request.decision:
		return allowed
	case <-timeout:
		_ = post(provider.Outgoing{Text: "No answer came, so the request was refused."})
		return false
	case <-ctx.Done():
		return false
	}
}

// IsAnswer reports whether a command has the form of an answer to a request.
func IsAnswer(c command.Command) bool {
	return (c.Name == "allow" || c.Name == "refuse") && len(c.Argument) == codeLength
}

// Result is what came of an answer.
type Result int

const (
	Decided Result = iota
	// NotOpen means that no request has the answer's code, or has it any longer.
	NotOpen
	// NotTheirs means that the request was put to someone else.
	NotTheirs
)

// Answer decides a request, once, if it comes from the person who was asked.
func (a *Approvals) Answer(tx *state.Tx, from state.Person, answer command.Command) Result {
	code := strings.ToUpper(answer.Argument)
	stored, open := a.open.Load(code)
	if !open {
		binding, bound := tx.AnyBinding(from.Address)
		if bound && cmp.Or(binding.Person, binding.Contact) == from.ID {
			a.Outbox.Say(tx, from.Address, "", "That request is no longer open.")
		}
		return NotOpen
	}

	// Whoever was asked may have stopped being the owner since.
	request := stored.(openRequest)
	s, _ := state.Sessions.Get(tx, state.KeyOf(request.sessionID))
	if !request.person.Is(from) || s.Owner == nil || !s.Owner.Is(from) {
		return NotTheirs
	}

	a.open.Delete(code)
	allowed := answer.Name == "allow"
	request.decision <- allowed
	if allowed {
		a.Outbox.Say(tx, from.Address, "", "Allowed.")
	} else {
		a.Outbox.Say(tx, from.Address, "", "Refused.")
	}
	return Decided
}
