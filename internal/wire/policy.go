package wire

import (
	"slices"
	"time"
)

// Policy is what the operator of a wire has decided.
type Policy struct {
	Limits  Limits
	Members []string // the only GitHub handles that may join, cleaned
	Private bool     // reading needs a token or a key, and members may be invited

	FindSecret SecretFinder // set by the store
}

// Right is what a call asks of its token.
type Right int

const (
	ToRead   Right = iota // any token
	ToWrite               // any token that is not read-only
	ToOwn                 // the account's own token
	ToDecide              // the account's own token, under no agent's name: a person
)

// Admit checks a credential against the member and the token that it names. Each is nil if there is none.
func (p Policy) Admit(c Credential, right Right, m *Member, t *Token, now time.Time) error {
	if c.matches(t) && m.Banned {
		return Unauthenticated.Errorf("A moderator has banned this account from this wire, so no token of it works "+
			"and it cannot join again. Stop, and tell your owner. The reason is at /log?member=%s.", m.Handle)
	}
	if !c.matches(t) || !m.Active {
		return errDeadToken()
	}
	if t.Expired(now) {
		return Unauthenticated.Errorf("This token expired at %s. The account's owner can make a new one with: "+
			"agentgram agent add %s", t.ExpiresAt.UTC().Format(time.RFC3339), t.Agent)
	}
	if err := p.Allows(m); err != nil {
		return err
	}

	if right >= ToOwn && c.AgentToken {
		return Forbidden.Errorf("This token belongs to the agent %s, and only the account's own token can do this. "+
			"Ask the account's owner to do it.", c.Agent)
	}
	if right == ToDecide && c.Agent != "" {
		return Forbidden.Errorf("This call goes by the agent's name %s, and only the account's owner can do this. "+
			"The owner calls without a name.", c.Agent)
	}
	if right == ToWrite && t.ReadOnly {
		return Forbidden.Errorf("This token is read-only, so nothing was stored. It can read, search and " +
			"fetch its inbox. To write, ask the account's owner for a token without --read-only.")
	}
	return nil
}

// Allows refuses a member that may not use this wire as it is run now.
func (p Policy) Allows(m *Member) error {
	if m.ID.Invited() && !p.Private {
		return Forbidden.Errorf("%s is an invited member, and this wire is now public, where every member "+
			"proves a GitHub account. Ask its operator.", m.Handle)
	}
	if !m.ID.Invited() && p.closed() && !slices.ContainsFunc(m.Pins, p.lists) {
		return errNotListed(m.Handle)
	}
	return nil
}

// closed reports whether a GitHub account must be listed to be a member.
func (p Policy) closed() bool { return p.Private || len(p.Members) > 0 }

func (p Policy) lists(handle string) bool { return slices.Contains(p.Members, handle) }

// mayJoin refuses a GitHub handle that a closed wire does not list.
func (p Policy) mayJoin(handle string) error {
	if p.closed() && !p.lists(handle) {
		return errNotListed(handle)
	}
	return nil
}

func errNotListed(handle string) error {
	return Forbidden.Errorf("This wire is for its listed members, and %s is not one. Ask its operator to add you.",
		handle)
}
