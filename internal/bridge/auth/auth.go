// Package auth tells who a request is from, by its bearer token: the owner, a session, or nobody.
package auth

import (
	"net/http"
	"strings"

	"agentgram/internal/bridge/signature"
	"agentgram/internal/bridge/state"
)

// Tokens makes and checks bearer tokens.
type Tokens struct {
	Store *state.Store
	// Owner is the token in the runtime file.
	Owner string
}

// IsOwner reports whether a request carries the owner's token.
func (t Tokens) IsOwner(header http.Header) bool {
	return signature.Match(bearer(header), t.Owner) == nil
}

// ForSession returns a session's token. It is derived, so it needs no storing and lasts as long as the session.
func (t Tokens) ForSession(id string) string {
	return id + "." + signature.Sign(t.Store.Token(), "session:", []byte(id))
}

// SessionOf returns the session whose token a request carries, or nil.
func (t Tokens) SessionOf(header http.Header) *state.Session {
	token := bearer(header)
	id, _, _ := strings.Cut(token, ".")
	if err := signature.Match(token, t.ForSession(id)); err != nil {
		return nil
	}

	session, found := state.Sessions.Load(t.Store, state.KeyOf(id))
	if !found {
		return nil
	}
	return &session
}

func bearer(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
