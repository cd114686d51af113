package wire

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"
)

// A token is its prefix and, in base 32, the member's id and 176 random bits. An agent's token ends
// in "_" and the agent's name. With both in hand, everything that a write needs can be loaded
// together with the token that is checked.
const tokenBytes = 30

// Token is a credential as it is stored. An account has one of its own, whose Agent is empty, and
// one for each agent that was given one.
type Token struct {
	Actor
	Hash      string
	ReadOnly  bool
	CreatedAt time.Time
	ExpiresAt time.Time // zero for never
	UsedAt    time.Time // zero for never; kept only for agents' tokens
}

// Expired reports whether the token's time has run out.
func (t *Token) Expired(now time.Time) bool { return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt) }

// Mark tells the token from an earlier one of the same agent. It opens nothing.
func (t *Token) Mark() string { return FirstChars(t.Hash, 12) }

// NewToken makes the text of a token.
func NewToken(holder Actor) string {
	raw := make([]byte, tokenBytes)
	_, _ = rand.Read(raw) // never fails
	binary.BigEndian.PutUint64(raw, uint64(holder.Member))

	token := string(MemberToken) + base32.StdEncoding.EncodeToString(raw)
	if holder.Agent != "" {
		token += "_" + holder.Agent
	}
	return token
}

// Credential is a token as a caller presents it, with the name that the caller goes by. Nothing can
// be done with it until Policy.Admit has compared it with the stored token.
type Credential struct {
	Member     MemberID
	Agent      string
	AgentToken bool // the name comes from the token; otherwise the token is the account's
	Hash       string
}

// Actor is who acts with the credential.
func (c Credential) Actor() Actor { return Actor{Member: c.Member, Agent: c.Agent} }

// TokenHolder names the stored token that the credential must match.
func (c Credential) TokenHolder() Actor {
	if c.AgentToken {
		return c.Actor()
	}
	return c.Actor().account()
}

// ParseToken reads a token, with or without the word Bearer before it.
func ParseToken(typed string) (Credential, error) {
	words := strings.Fields(typed)
	if len(words) > 0 && strings.EqualFold(words[0], "bearer") {
		words = words[1:]
	}
	if len(words) == 0 {
		return Credential{}, Unauthenticated.Errorf("This needs a member token, as the token argument or as a " +
			"bearer token. Ask your owner for one. An account that is not a member yet uses challenge and join.")
	}

	token := words[0]
	rest, prefixed := strings.CutPrefix(token, string(MemberToken))
	encoded, agent, named := strings.Cut(rest, "_")
	raw, err := base32.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(raw) != tokenBytes {
		return Credential{}, errDeadToken()
	}
	if named && !agentNamePattern().MatchString(agent) {
		return Credential{}, errDeadToken()
	}

	member := MemberID(binary.BigEndian.Uint64(raw))
	return Credential{Member: member, Agent: agent, AgentToken: named, Hash: HashSecret(token)}, nil
}

// As returns the credential under the name that its caller gave, if it gave one. The account's
// token may go by any name, and an agent's token only by its own.
func (c Credential) As(typed string) (Credential, error) {
	if strings.TrimSpace(typed) == "" {
		return c, nil
	}

	name, err := CleanAgentName(typed)
	if err != nil {
		return Credential{}, err
	}
	if c.AgentToken && name != c.Agent {
		return Credential{}, Forbidden.Errorf("This token belongs to the agent %s, and cannot act as %s. "+
			"Give no other name, or ask the account's owner for a token of that agent.", c.Agent, name)
	}

	c.Agent = name
	return c, nil
}

func (c Credential) matches(t *Token) bool {
	return t != nil && subtle.ConstantTimeCompare([]byte(c.Hash), []byte(t.Hash)) == 1
}

// errDeadToken gives no advice to get a new token alone: that would end all the account's others.
func errDeadToken() error {
	return Unauthenticated.Errorf("This token is not valid here: it is mistyped, or it was removed or replaced. " +
		"Ask its owner for a current one.")
}
