package client

import (
	"fmt"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

// TokenVariable gives a command a member token in place of the stored one. The bridge reads its own token from
// the same variable, so the two are told apart by a member token's prefix.
const TokenVariable = "AGENTGRAM_TOKEN"

// IsMemberToken tells whether text is meant as a wire's token, even if it is damaged. One that kept its quotes, or the
// lines printed before it, must not be passed over for the stored token, which may have more rights.
func IsMemberToken(text string) bool {
	return strings.Contains(text, string(wire.MemberToken))
}

// Choice is what a command was told about the membership to use. The zero Choice is the default wire's.
type Choice struct {
	Wire  string
	As    string
	Token string // the value of TokenVariable
}

// Open returns the chosen membership. It sends nothing yet.
func (c Choice) Open(dirs home.Dirs) (*Membership, error) {
	m, err := Open(dirs, c.Wire)
	if !IsMemberToken(c.Token) {
		if err != nil {
			return nil, err
		}
		return m.As(c.As)
	}

	token := strings.TrimSpace(c.Token)
	if strings.TrimSpace(c.Wire) == "" && (err != nil || !m.hasStored(token)) {
		// The default wire may not be the one that issued it.
		return nil, fmt.Errorf("%s holds a member token, which is sent only to a wire that you name: "+
			"add --wire URL or set AGENTGRAM_WIRE", TokenVariable)
	}
	if err != nil {
		return nil, err
	}
	if err := checkToken(token); err != nil {
		return nil, fmt.Errorf("%s: %w", TokenVariable, err)
	}

	if m.hasStored(token) {
		return m.As(c.As)
	}
	return m.WithToken(token).As(c.As)
}

// WithToken returns the membership with a token that is not stored. The stored one is neither read nor changed.
func (m *Membership) WithToken(token string) *Membership {
	given := m.named(m.name)
	given.givenToken = token
	return given
}

func (m *Membership) hasStored(token string) bool {
	stored, err := m.token()
	return err == nil && stored == token
}

// HasGivenToken tells whether the token was given in place of the stored one.
func (m *Membership) HasGivenToken() bool { return m.givenToken != "" }
