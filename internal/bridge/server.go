package bridge

import (
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/signature"
	"agentgram/internal/bridge/state"
)

const maxBody = 4 << 20

func (b *Bridge) routes() http.Handler {
	owner, agents := b.ownerTools(), b.sessionTools()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, okResult{true}) })
	mux.HandleFunc("POST /inbound", b.serveInbound)
	mux.HandleFunc("POST /inbound/{slug}", b.serveWebhook)
	mux.HandleFunc("GET /inbound/{slug}", b.serveHandshake)
	mux.Handle("/mcp", b.serveTools(func(r *http.Request) *sdk.Server {
		if b.isOwner(r.Header) {
			return owner
		}
		return agents
	}))
	mux.Handle("/mcp/wire", b.serveTools(b.wireTools))
	return mux
}

func (b *Bridge) serveTools(choose func(*http.Request) *sdk.Server) http.Handler {
	// The token is what protects it, so a tunnel's Host header is welcome.
	tools := sdk.NewStreamableHTTPHandler(choose, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBody,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !b.isOwner(r.Header) && b.sessionOf(r.Header) == nil {
			refuse(w, http.StatusUnauthorized, "unauthorized")
			return
		}
		tools.ServeHTTP(w, r)
	})
}

func bearer(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (b *Bridge) isOwner(header http.Header) bool {
	return signature.Match(bearer(header), b.runtime.Token) == nil
}

// sessionToken is derived, so it needs no storing and lasts as long as its session.
func (b *Bridge) sessionToken(id string) string {
	return id + "." + signature.Sign(b.store.Token(), "session:", []byte(id))
}

// sessionOf returns the session whose token a request carries, or nil.
func (b *Bridge) sessionOf(header http.Header) *state.Session {
	token := bearer(header)
	id, _, _ := strings.Cut(token, ".")
	if signature.Match(token, b.sessionToken(id)) != nil {
		return nil
	}
	if session, ok := state.Sessions.Load(b.store, state.KeyOf(id)); ok {
		return &session
	}
	return nil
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
