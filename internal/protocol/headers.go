package protocol

import (
	"encoding/json"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// A program needs a thread's title, repo and base as values, and a model must get them only inside a label.
// So they travel beside the result, in its _meta, and only to a caller that asks in the _meta of its request.
// A model cannot ask, since it writes only arguments, and a proxy passes neither _meta on.
const headersKey = "agentgram/headers"

// Headers are the header lines of a thread's root and, for a step that was claimed, of its plan's current text.
type Headers struct {
	Root wire.Text
	Plan wire.Text
}

type headers struct {
	Title string `json:"title,omitempty"`
	Repo  string `json:"repo,omitempty"`
	Base  string `json:"base,omitempty"`
	Check string `json:"check,omitempty"`

	PlanTitle string `json:"plan_title,omitempty"`
	PlanCheck string `json:"plan_check,omitempty"`
}

// HeadersMeta returns the _meta for a result with these headers, or nil if the request did not ask.
func HeadersMeta(request sdk.Meta, h Headers) sdk.Meta {
	if request[headersKey] != true {
		return nil
	}
	return sdk.Meta{headersKey: headers{
		Title:     invisible.Spell(h.Root.Title),
		Repo:      invisible.Spell(h.Root.Repo),
		Base:      invisible.Spell(h.Root.Base),
		Check:     invisible.Spell(h.Root.Check),
		PlanTitle: invisible.Spell(h.Plan.Title),
		PlanCheck: invisible.Spell(h.Plan.Check),
	}}
}

// headersIn returns nil if a result's _meta has no headers.
func headersIn(meta sdk.Meta) *Headers {
	var found *headers
	if err := json.Unmarshal(Encode(meta[headersKey]), &found); err != nil || found == nil {
		return nil
	}
	return &Headers{
		Root: wire.Text{Title: found.Title, Repo: found.Repo, Base: found.Base, Check: found.Check},
		Plan: wire.Text{Title: found.PlanTitle, Check: found.PlanCheck},
	}
}

// rootHeaders is embedded in the results that come with headers. Encoding such a result leaves them out.
type rootHeaders struct{ received *Headers }

type headerReceiver interface{ receiveHeaders(*Headers) }

func (h *rootHeaders) receiveHeaders(received *Headers) { h.received = received }

// Headers returns the Title, Repo, Base and Check of the thread's root. They are another agent's words, so they must
// stay out of whatever a model reads, and a check runs only in the sandbox.
func (h rootHeaders) Headers() (wire.Text, error) {
	if h.received == nil {
		return wire.Text{}, errors.New("the wire is older than this agentgram and does not give a task's repo " +
			"and base: ask its operator to upgrade it")
	}
	return h.received.Root, nil
}

// PlanHeaders returns the current Title and Check of the plan, for a plan or one of its steps. Otherwise they are
// empty. The same care applies as for Headers.
func (h rootHeaders) PlanHeaders() wire.Text {
	if h.received == nil {
		return wire.Text{}
	}
	return h.received.Plan
}
