package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/state"
)

type challenge struct {
	Challenge string `json:"challenge"`
}

func (h Inbound) serveWebhook(w http.ResponseWriter, r *http.Request) {
	endpoint, ok := h.endpoint(w, r)
	if !ok {
		return
	}
	body, ok := readBody(w, r)
	if !ok || !h.verify(w, r, endpoint, body) {
		return
	}

	inbound, err := h.Providers[endpoint.Provider].Parse(r.Context(), endpoint.Alias, body)
	switch {
	case errors.Is(err, provider.ErrUnavailable):
		h.Log.Warn("a webhook was not read", "error", err)
		refuse(w, http.StatusServiceUnavailable, provider.ErrUnavailable.Error())
		return
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
		return
	case inbound.Challenge != "":
		answer(w, http.StatusOK, challenge{Challenge: inbound.Challenge})
		return
	}

	in, err := inletOf(endpoint, inbound.Messages, r.URL.Query().Get("mode"))
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	h.accept(w, in, inbound, &endpoint)
}

func (h Inbound) serveHandshake(w http.ResponseWriter, r *http.Request) {
	endpoint, ok := h.endpoint(w, r)
	if !ok {
		return
	}

	verifyToken := cmp.Or(endpoint.VerifyToken, endpoint.Secret)
	echo, err := h.Providers[endpoint.Provider].Handshake(r.URL.Query(), verifyToken)
	switch {
	case errors.Is(err, provider.ErrUnsupported):
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "method_not_allowed")
	case err != nil:
		refuse(w, http.StatusForbidden, err.Error())
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = io.WriteString(w, echo)
	}
}

// endpoint answers the request itself if it returns false. A disabled endpoint looks like none.
func (h Inbound) endpoint(w http.ResponseWriter, r *http.Request) (state.Endpoint, bool) {
	endpoint, _ := state.Endpoints.Load(h.Store, state.KeyOf(r.PathValue("slug")))
	if !endpoint.Enabled {
		refuse(w, http.StatusNotFound, "unknown_inbound_endpoint")
		return state.Endpoint{}, false
	}
	return endpoint, true
}

// verify answers the request itself if it returns false. An endpoint with no secret takes the owner's token.
func (h Inbound) verify(w http.ResponseWriter, r *http.Request, endpoint state.Endpoint, body []byte) bool {
	if endpoint.Secret == "" {
		isOwner := h.Tokens.IsOwner(r.Header)
		if !isOwner {
			refuse(w, http.StatusUnauthorized, "unauthorized")
		}
		return isOwner
	}

	err := h.Providers[endpoint.Provider].Verify(r.Header, body, endpoint.Secret, h.Store.Clock().Now())
	if err != nil {
		answer(w, http.StatusUnauthorized, problem{Error: "bad_signature", Reason: err.Error()})
		return false
	}
	return true
}

// inletOf checks that the messages can be routed, and applies a mode that the URL gives.
func inletOf(endpoint state.Endpoint, messages []provider.Message, mode string) (route.Inlet, error) {
	in := route.Inlet{Channel: endpoint.Channel, Name: "endpoint/" + endpoint.Slug}
	if len(messages) == 0 {
		return in, nil
	}

	for _, m := range messages {
		if provider.Blank(cmp.Or(endpoint.Source, m.Source)) {
			return in, errors.New("missing_source")
		}
		if provider.Blank(m.Contact) {
			return in, errors.New("missing_contact_ref")
		}
	}

	var err error
	in.Mode, err = state.ParseMode(mode, endpoint.Mode)
	return in, err
}
