package mcp

import (
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

// share is whose part of an instance a call uses up: its account's if it has a token, or else its address's.
type share struct {
	key     string
	counted wire.Counted
}

func accountShare(c wire.Credential) share {
	return share{key: throttle.Account(int64(c.Member)), counted: wire.ForAccount}
}

// newKnownTokens remembers the hashes of the tokens that worked lately. It admits nobody. It only keeps a made-up
// token from getting a share of its own, or using up someone else's.
func newKnownTokens() *otter.Cache[string, struct{}] {
	return otter.Must(&otter.Options[string, struct{}]{
		MaximumSize:      10_000,
		ExpiryCalculator: otter.ExpiryWriting[string, struct{}](10 * time.Minute),
	})
}

func (s *Server) isKnown(c wire.Credential) bool {
	_, known := s.knownTokens.GetIfPresent(c.Hash)
	return known
}

func (s *Server) noteKnown(c wire.Credential) {
	if !s.isKnown(c) {
		s.knownTokens.Set(c.Hash, struct{}{})
	}
}

// shareOf asks the database only about a token that is not known yet. Any tool may be given one.
func (s *Server) shareOf(c *call) share {
	credential, err := wire.ParseToken(c.token)
	if err == nil && !s.isKnown(credential) {
		err = s.Store.Admit(c, credential, wire.ToRead)
	}
	if err != nil {
		return share{key: c.Address, counted: wire.ForAddress}
	}

	s.noteKnown(credential)
	return accountShare(credential)
}

// ShareOf names whose share a request uses, by what is known before its body is read.
func (s *Server) ShareOf(r *http.Request, address string) (key string, counted wire.Counted) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return address, wire.ForAddress
	}

	credential, err := wire.ParseToken(header)
	if err != nil || !s.isKnown(credential) {
		return address, wire.ForAddress
	}
	account := accountShare(credential)
	return account.key, account.counted
}
