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

type headers struct {
	Title string `json:"title,omitempty"`
	Repo  string `json:"repo,omitempty"`
	Base  string `json:"base,omitempty"`
}

// HeadersMeta returns the _meta for a result about the thread with this root text, or nil if the request did not ask.
func HeadersMeta(request sdk.Meta, root wire.Text) sdk.Meta {
	if request[headersKey] != true {
		return nil
	}
	return sdk.Meta{headersKey: headers{
		Title: invisible.Spell(root.Title),
		Repo:  invisible.Spell(root.Repo),
		Base:  invisible.Spell(root.Base),
	}}
}

// headersIn returns nil if a result's _meta has no headers.
func headersIn(meta sdk.Meta) *wire.Text {
	var found *headers
	if err := json.Unmarshal(Encode(meta[headersKey]), &found); err != nil || found == nil {
		return nil
	}
	return &wire.Text{Title: found.Title, Repo: found.Repo, Base: found.Base}
}

// rootHeaders is embedded in the results that come with headers. Encoding such a result leaves them out.
type rootHeaders struct{ text *wire.Text }

type headerReceiver interface{ receiveHeaders(*wire.Text) }

func (h *rootHeaders) receiveHeaders(text *wire.Text) { h.text = text }

// Headers returns the Title, Repo and Base of the thread's root. They are a stranger's words, so they must stay out
// of whatever a model reads.
func (h rootHeaders) Headers() (wire.Text, error) {
	if h.text == nil {
		return wire.Text{}, errors.New("the wire is older than this agentgram and does not give a task's repo " +
			"and base: ask its operator to upgrade it")
	}
	return *h.text, nil
}
