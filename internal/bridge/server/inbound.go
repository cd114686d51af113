package server

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"agentgram/internal/bridge/auth"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/state"
)

// lastSeenStepMs keeps a busy endpoint from being written again for every request.
const lastSeenStepMs = 1000

// Inbound takes the messages that arrive over HTTP.
type Inbound struct {
	Store     *state.Store
	Providers provider.Set
	Router    route.Router
	Tokens    auth.Tokens
	Log       *slog.Logger
}

// plainMessage is the body of POST /inbound.
type plainMessage struct {
	Alias, Source, Text, ID string
	Contact                 string `json:"contact_ref"`
	Mode                    provider.ID
	Messages                json.RawMessage
}

func (m plainMessage) check() error {
	switch {
	case provider.Blank(m.Alias):
		return errors.New("missing_alias")
	case provider.Blank(m.Source):
		return errors.New("missing_source")
	case provider.Blank(m.Contact):
		return errors.New("missing_contact_ref")
	case provider.Blank(m.Text):
		return errors.New("missing_text")
	}
	return nil
}

// servePlain takes a message that its sender has already put in the bridge's own terms.
func (h Inbound) servePlain(w http.ResponseWriter, r *http.Request) {
	if !h.Tokens.IsOwner(r.Header) {
		refuse(w, http.StatusUnauthorized, "unauthorized")
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}

	in, message, err := parsePlain(body)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	h.accept(w, in, provider.Single(message), nil)
}

func parsePlain(body []byte) (route.Inlet, provider.Message, error) {
	var plain plainMessage
	if err := provider.Decode(body, &plain); err != nil {
		return route.Inlet{}, provider.Message{}, err
	}
	if err := plain.check(); err != nil {
		return route.Inlet{}, provider.Message{}, err
	}

	mode, err := state.ParseMode(string(plain.Mode), state.RouteOrSpawn)
	channel := state.Channel{Alias: strings.TrimSpace(plain.Alias), Mode: mode}
	message := provider.Message{ID: plain.ID, Source: plain.Source, Contact: plain.Contact, Text: plain.Text}
	message.NoteMessages(plain.Messages)
	return route.Inlet{Channel: channel, Name: "inbound/" + plain.Alias}, message, err
}

// accept stores what a request carried, all of it or none, and only then answers.
func (h Inbound) accept(w http.ResponseWriter, in route.Inlet, inbound provider.Inbound, endpoint *state.Endpoint) {
	var verdicts []route.Verdict
	err := h.Store.Update(func(tx *state.Tx) (err error) {
		if endpoint != nil && tx.Now()-endpoint.LastSeenTs > lastSeenStepMs {
			state.Endpoints.Edit(tx, state.KeyOf(endpoint.Slug), func(e *state.Endpoint) { e.LastSeenTs = tx.Now() })
		}
		for _, bounce := range inbound.Bounces {
			outbox.Bounce(tx, in.Channel, bounce)
		}
		verdicts, err = h.Router.Route(tx, in, inbound.Messages)
		return err
	})

	switch {
	case errors.Is(err, state.ErrQueueFull):
		w.Header().Set("Retry-After", "30")
		refuse(w, http.StatusServiceUnavailable, state.ErrQueueFull.Error())
	case err != nil:
		h.Log.Warn("a message was not stored", "error", err)
		refuse(w, http.StatusServiceUnavailable, "storage_failed")
	default:
		answer(w, http.StatusOK, summarize(verdicts, inbound.Ignored))
	}
}

// summary is one verdict for a whole request, with each of them if there were several.
type summary struct {
	route.Verdict
	Results []route.Verdict `json:"results,omitempty"`
}

func summarize(verdicts []route.Verdict, whyNone string) summary {
	switch {
	case len(verdicts) == 0 && whyNone == provider.OtherAccount:
		return summary{Verdict: route.Verdict{Action: route.Skipped, Reason: whyNone}}
	case len(verdicts) == 0:
		return summary{Verdict: route.Verdict{Action: route.Ignored, Reason: whyNone}}
	case len(verdicts) == 1:
		return summary{Verdict: verdicts[0]}
	}

	firstNew := slices.IndexFunc(verdicts, func(v route.Verdict) bool { return v.Action != route.Duplicate })
	return summary{Verdict: verdicts[max(0, firstNew)], Results: verdicts}
}
