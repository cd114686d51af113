package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/text/invisible"
)

const (
	codeLength = 12
	// maxShown is the most that anyone will read on a phone. A longer request is refused, since
	// nobody should approve what they were not shown.
	maxShown = 20_000
)

// approvals holds the open requests by code. They live in memory, like the agents that asked.
type approvals struct{ sync.Map }

type approval struct {
	person   state.Person
	decision chan bool
}

func (h host) Permit(ctx context.Context, s state.Session, turn state.Turn, request session.Request) bool {
	switch {
	case s.Permissions == state.Allow && !turn.Untrusted:
		return true
	case s.Owner == nil, s.Permissions != state.Ask && s.Permissions != state.Allow:
		return false
	}
	to := s.Owner.Address
	if turn.From.SameChat(to) && turn.From.Provider != "" {
		to = turn.From
	}
	say := func(message provider.Outgoing) bool {
		return h.store.Update(func(tx *state.Tx) error {
			h.post(tx, to, s.ID, message)
			return nil
		}) == nil
	}
	who, what := cmp.Or(s.Label, s.Adapter), describeRequest(request)
	if len(what) > maxShown {
		say(provider.Outgoing{Text: who + " asked for something too long to show here, so it was refused."})
		return false
	}

	code, open := rand.Text()[:codeLength], &approval{*s.Owner, make(chan bool, 1)}
	h.approvals.Store(code, open)
	defer h.approvals.Delete(code)
	if !say(provider.Outgoing{
		Text:    fmt.Sprintf("**%s asks for permission**\n%s", who, markup.Fence(what)),
		Buttons: []provider.Button{{Label: "Allow", Command: "/allow " + code}, {Label: "Refuse", Command: "/refuse " + code}},
	}) {
		return false
	}
	select {
	case allowed := <-open.decision:
		return allowed
	case <-h.config.Clock.After(h.config.Limits.Approval):
		say(provider.Outgoing{Text: "No answer came, so the request was refused."})
	case <-ctx.Done():
	}
	return false
}

// describeRequest shows the title and every argument, with nothing left invisible.
func describeRequest(request session.Request) string {
	lines := []string{cmp.Or(request.Title, "Use a tool")}
	var fields map[string]json.RawMessage
	if json.Unmarshal(request.Input, &fields) != nil && len(request.Input) > 0 {
		lines = append(lines, string(request.Input))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		_ = json.Unmarshal(fields[name], &value) // a string is shown without its quotes and escapes
		if value != request.Title {
			lines = append(lines, name+": "+value)
		}
	}
	return invisible.Spell(strings.Join(lines, "\n"))
}

// tryApproval takes an answer to a permission request, past the queue that the request holds up.
// No button press ever becomes a turn.
func (b *Bridge) tryApproval(tx *state.Tx, a arrival) (verdict, bool) {
	name, code := parseCommand(a.ownWords())
	if (name != "allow" && name != "refuse") || len(code) != codeLength {
		return verdict{Action: ignored, Reason: "unknown_button"}, a.Press != ""
	}
	code = strings.ToUpper(code)
	stored, pending := b.approvals.Load(code)
	if !pending {
		if binding, bound := tx.AnyBinding(a.from, ""); bound && cmp.Or(binding.Person, binding.Contact) == a.Sender {
			b.post(tx, a.from, "", provider.Outgoing{Text: "That request is no longer open."})
		}
		return verdict{Action: ignored, Reason: "no_such_request"}, true
	}
	open := stored.(*approval)
	if !open.person.SameChat(a.from) || open.person.ID != a.Sender {
		return verdict{Action: skipped}, true
	}
	b.approvals.Delete(code)
	allowed, answer := name == "allow", "Refused."
	if open.decision <- allowed; allowed {
		answer = "Allowed."
	}
	b.post(tx, a.from, "", provider.Outgoing{Text: answer})
	return verdict{Action: handled}, true
}

// acknowledgePress stops the button's spinner, whoever pressed it, and says nothing more.
func (b *Bridge) acknowledgePress(tx *state.Tx, a arrival) {
	tx.After(func() {
		b.background(func() { _ = b.providers[a.Provider].Acknowledge(b.ctx, a.Alias, a.Press) })
	})
}
