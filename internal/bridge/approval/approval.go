// Package approval answers an agent's permission requests and questions: by its session's setting, or
// by asking the session's owner in their chat.
package approval

import (
	"context"
	"slices"
	"sync"
	"time"

	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/notice"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// Approvals holds the open requests. They live in memory, like the agents that asked.
type Approvals struct {
	Store   *state.Store
	Notices notice.Notices
	// Private folders hold Agentgram's own files, which no lasting permission covers.
	Private []string
	// Timeout is how long a person has to answer.
	Timeout time.Duration

	open sync.Map // a code, to its *openRequest
}

// Permit decides on what a session asks in this turn. It may wait for a person.
func (a *Approvals) Permit(
	ctx context.Context, s state.Session, turn state.Turn, request session.Request,
) session.Decision {
	if request.Question == nil && s.Permissions == state.Allow && !turn.Untrusted {
		return session.Decision{Allowed: true}
	}

	mayAsk := request.Question != nil || s.Permissions == state.Ask || s.Permissions == state.Allow
	if !mayAsk || s.Owner == nil {
		return session.Decision{}
	}

	r := newOpenRequest(s, turn, request)
	var subject string
	if err := a.Store.View(func(tx *state.Tx) { subject = project.Subject(tx, s, r.notice.To) }); err != nil {
		return session.Decision{}
	}

	if request.Question != nil {
		r.text = questionText(subject, *request.Question)
		return a.ask(ctx, r, r.questionMessage())
	}

	c := newCall(request, gate.FoldersOf([]string{s.Cwd}, a.Private))
	// Someone else's words may be behind these calls, so each one is asked about.
	if !turn.Untrusted && s.Task == nil {
		r.grant = c.grant(*s.Owner)
	}
	if r.grant.id != "" && slices.Contains(s.Grants, r.grant.id) {
		return session.Decision{Allowed: true}
	}

	message := c.message(subject)
	r.text = message.Text
	return a.ask(ctx, r, r.withPermissionButtons(message))
}

// ask posts a request, and waits until it is answered or can wait no longer.
func (a *Approvals) ask(ctx context.Context, r *openRequest, message provider.Outgoing) session.Decision {
	timeout := a.Store.Clock().After(a.Timeout)
	r.notice.AfterRestart = r.withOutcome("The bridge restarted before this was answered.")

	err := a.Store.Update(func(tx *state.Tx) error {
		r.notice = a.Notices.Post(tx, r.notice, r.sessionID, message)
		a.open.Store(r.code, r)
		return nil
	})
	if err != nil {
		a.open.Delete(r.code)
		return session.Decision{}
	}

	select {
	case decision := <-r.decision:
		return decision
	case <-timeout:
		a.giveUp(r, "Not answered.", r.timeoutSentence())
	case <-ctx.Done():
		a.giveUp(r, "Cancelled before it was answered.", "")
	}

	// An answer may have come first after all.
	select {
	case decision := <-r.decision:
		return decision
	default:
		return session.Decision{}
	}
}

// giveUp closes a request that is still open. A sentence is sent as a new message, since an edit rings no phone.
func (a *Approvals) giveUp(r *openRequest, outcome, sentence string) {
	// If the state cannot be written, the notice is closed at the next start.
	_ = a.Store.Update(func(tx *state.Tx) error {
		_, stillOpen := a.open.LoadAndDelete(r.code)
		if !stillOpen {
			return nil
		}

		a.Notices.Close(tx, r.notice, r.withOutcome(outcome))
		if sentence != "" {
			s, _ := state.Sessions.Get(tx, state.KeyOf(r.sessionID))
			a.Notices.Outbox.Say(tx, r.notice.To, s.ID, project.Prefix(tx, s, r.notice.To)+sentence)
		}
		return nil
	})
	a.open.Delete(r.code)
}

// Waiting reports whether a session waits for a person's answer.
func (a *Approvals) Waiting(sessionID string) bool { return len(a.openFor(sessionID)) > 0 }

// openFor lists a session's open requests.
func (a *Approvals) openFor(sessionID string) []*openRequest {
	var requests []*openRequest
	for _, stored := range a.open.Range {
		r := stored.(*openRequest)
		if r.sessionID == sessionID {
			requests = append(requests, r)
		}
	}
	return requests
}
