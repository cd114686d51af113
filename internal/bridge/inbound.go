package bridge

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// parseMode reads a mode, or takes the fallback for none.
func parseMode(name string, fallback state.Mode) (state.Mode, error) {
	mode := cmp.Or(state.Mode(strings.ToLower(name)), fallback)
	if !slices.Contains([]state.Mode{state.Spawn, state.Route, state.RouteOrSpawn}, mode) {
		return "", &provider.Refusal{Message: "invalid_mode", Suggestion: "Use spawn, route or route-or-spawn."}
	}
	return mode, nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	var body []byte
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= maxBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "payload_too_large")
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "unreadable_body")
	}
	return body, err == nil
}

// serveInbound takes a message that its sender has already put in the bridge's own terms.
func (b *Bridge) serveInbound(w http.ResponseWriter, r *http.Request) {
	if !b.isOwner(r.Header) {
		refuse(w, http.StatusUnauthorized, "unauthorized")
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	var event struct {
		Alias, Source, Text, ID string
		Contact                 string `json:"contact_ref"`
		Mode                    provider.ID
	}
	if err := provider.Decode(body, &event); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	for _, field := range [][2]string{{"alias", event.Alias}, {"source", event.Source}, {"contact_ref", event.Contact}, {"text", event.Text}} {
		if provider.Blank(field[1]) {
			refuse(w, http.StatusBadRequest, "missing_"+field[0])
			return
		}
	}
	mode, err := parseMode(string(event.Mode), state.RouteOrSpawn)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	in := inlet{Channel: state.Channel{Alias: strings.TrimSpace(event.Alias), Mode: mode}, name: "inbound/" + event.Alias}
	b.accept(w, in, provider.Single(provider.Message{ID: event.ID, Source: event.Source, Contact: event.Contact, Text: event.Text}), nil)
}

func (b *Bridge) endpoint(w http.ResponseWriter, r *http.Request) (state.Endpoint, bool) {
	endpoint, _ := state.Endpoints.Load(b.store, state.KeyOf(r.PathValue("slug")))
	if !endpoint.Enabled {
		refuse(w, http.StatusNotFound, "unknown_inbound_endpoint")
	}
	return endpoint, endpoint.Enabled
}

func (b *Bridge) serveHandshake(w http.ResponseWriter, r *http.Request) {
	endpoint, ok := b.endpoint(w, r)
	if !ok {
		return
	}
	challenge, err := b.providers[endpoint.Provider].Handshake(r.URL.Query(), cmp.Or(endpoint.VerifyToken, endpoint.Secret))
	switch {
	case errors.Is(err, provider.ErrUnsupported):
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "method_not_allowed")
	case err != nil:
		refuse(w, http.StatusForbidden, err.Error())
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = io.WriteString(w, challenge)
	}
}

func (b *Bridge) serveWebhook(w http.ResponseWriter, r *http.Request) {
	endpoint, ok := b.endpoint(w, r)
	if !ok {
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	dialect := b.providers[endpoint.Provider]
	if endpoint.Secret != "" {
		if err := dialect.Verify(r.Header, body, endpoint.Secret, time.Now()); err != nil {
			answer(w, http.StatusUnauthorized, problem{"bad_signature", err.Error()})
			return
		}
	} else if !b.isOwner(r.Header) {
		refuse(w, http.StatusUnauthorized, "unauthorized")
		return
	}

	inbound, err := dialect.Parse(r.Context(), endpoint.Alias, body)
	if errors.Is(err, provider.ErrUnavailable) {
		b.warn("a webhook was not read", err)
		refuse(w, http.StatusServiceUnavailable, provider.ErrUnavailable.Error())
		return
	}
	if err == nil && inbound.Challenge != "" {
		answer(w, http.StatusOK, map[string]string{"challenge": inbound.Challenge})
		return
	}
	in := inlet{Channel: endpoint.Channel, name: "endpoint/" + endpoint.Slug}
	if err == nil {
		err = addressed(inbound.Messages, endpoint.Source)
	}
	if err == nil && len(inbound.Messages) > 0 {
		in.Mode, err = parseMode(r.URL.Query().Get("mode"), endpoint.Mode)
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	b.accept(w, in, inbound, func(tx *state.Tx) {
		if stale(endpoint.LastSeenTs) {
			state.Endpoints.Edit(tx, state.KeyOf(endpoint.Slug), func(e *state.Endpoint) { e.LastSeenTs = now() })
		}
	})
}

func addressed(messages []provider.Message, source string) error {
	for _, m := range messages {
		if provider.Blank(cmp.Or(source, m.Source)) {
			return errors.New("missing_source")
		}
		if provider.Blank(m.Contact) {
			return errors.New("missing_contact_ref")
		}
	}
	return nil
}

// accept stores what a request carried, all of it or none, and only then answers.
func (b *Bridge) accept(w http.ResponseWriter, in inlet, inbound provider.Inbound, also func(*state.Tx)) {
	var verdicts []verdict
	err := b.store.Update(func(tx *state.Tx) (err error) {
		if also != nil {
			also(tx)
		}
		for _, failure := range inbound.Bounces {
			bounce(tx, in, failure)
		}
		verdicts, err = b.route(tx, in, inbound.Messages)
		return err
	})
	switch {
	case errors.Is(err, state.ErrQueueFull):
		w.Header().Set("Retry-After", "30")
		refuse(w, http.StatusServiceUnavailable, state.ErrQueueFull.Error())
	case err != nil:
		b.warn("a message was not stored", err)
		refuse(w, http.StatusServiceUnavailable, "storage_failed")
	case len(verdicts) == 0 && inbound.Ignored == provider.OtherAccount:
		answer(w, http.StatusOK, verdict{Action: skipped, Reason: inbound.Ignored})
	case len(verdicts) == 0:
		answer(w, http.StatusOK, verdict{Action: ignored, Reason: inbound.Ignored})
	case len(verdicts) == 1:
		answer(w, http.StatusOK, verdicts[0])
	default:
		first := max(0, slices.IndexFunc(verdicts, func(v verdict) bool { return v.Action != duplicate }))
		answer(w, http.StatusOK, struct {
			verdict
			Results []verdict `json:"results"`
		}{verdicts[first], verdicts})
	}
}
