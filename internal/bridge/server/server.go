// Package server is the bridge's HTTP side: webhooks, POST /inbound and the MCP endpoints.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/auth"
	"agentgram/internal/bridge/state"
)

const maxBody = 4 << 20

// Tools are the MCP servers, of which a request's token picks one.
type Tools struct {
	Tokens         auth.Tokens
	Owner, Session *sdk.Server
	// Wire returns the wire's tools for a session, or for the owner if that is nil.
	Wire func(*http.Request, *state.Session) *sdk.Server
}

// New returns the bridge's HTTP server.
func New(inbound Inbound, healthy Health, tools Tools) *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", healthy.serve)
	mux.HandleFunc("POST /inbound", inbound.servePlain)
	mux.HandleFunc("POST /inbound/{slug}", inbound.serveWebhook)
	mux.HandleFunc("GET /inbound/{slug}", inbound.serveHandshake)
	mux.Handle("/mcp", tools.handler(tools.bridgeTools))
	mux.Handle("/mcp/wire", tools.handler(tools.wireTools))

	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
}

// Health reports whether messages can arrive and be stored.
type Health func(context.Context) bool

// serve gives no detail, since anyone who reaches the port can ask.
func (healthy Health) serve(w http.ResponseWriter, r *http.Request) {
	type health struct {
		OK     bool   `json:"ok"`
		Reason string `json:"reason,omitempty"`
	}

	if !healthy(r.Context()) {
		const reason = "polling or storage fails; run `agentgram bridge status`"
		answer(w, http.StatusServiceUnavailable, health{Reason: reason})
		return
	}
	answer(w, http.StatusOK, health{OK: true})
}

func (t Tools) bridgeTools(r *http.Request) *sdk.Server {
	if t.Tokens.IsOwner(r.Header) {
		return t.Owner
	}
	return t.Session
}

func (t Tools) wireTools(r *http.Request) *sdk.Server {
	return t.Wire(r, t.Tokens.SessionOf(r.Header))
}

func (t Tools) handler(choose func(*http.Request) *sdk.Server) http.Handler {
	mcp := sdk.NewStreamableHTTPHandler(choose, &sdk.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: maxBody,
		// The token is what protects it, so a tunnel's Host header is welcome.
		DisableLocalhostProtection: true,
	})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !t.Tokens.IsOwner(r.Header) && t.Tokens.SessionOf(r.Header) == nil {
			refuse(w, http.StatusUnauthorized, "unauthorized")
			return
		}
		mcp.ServeHTTP(w, r)
	})
}

// readBody answers the request itself if it returns false.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.ContentLength > maxBody {
		refuse(w, http.StatusRequestEntityTooLarge, "payload_too_large")
		return nil, false
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "payload_too_large")
		return nil, false
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, "unreadable_body")
		return nil, false
	}
	return body, true
}

type problem struct {
	Error  string `json:"error"`
	Reason string `json:"reason,omitempty"`
}

func refuse(w http.ResponseWriter, status int, code string) { answer(w, status, problem{Error: code}) }

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
