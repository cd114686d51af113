package wire

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// ChallengeLife is how long a nonce and its secret last.
const ChallengeLife = 15 * time.Minute

// Challenge is a proof that has been asked for and not yet given.
type Challenge struct {
	SecretHash string
	Handle     string
	Nonce      string
	ExpiresAt  time.Time
}

// IssueChallenge starts the proof that a client controls a GitHub account.
type IssueChallenge struct {
	Handle  string
	Address string

	Challenge Challenge
	Secret    string
}

func (c *IssueChallenge) Clean(Policy) (err error) {
	c.Handle, err = CleanHandle(c.Handle)
	c.Secret = NewSecret(ChallengeSecret)
	c.Challenge = Challenge{SecretHash: HashSecret(c.Secret), Handle: c.Handle, Nonce: "agentgram-" + rand.Text()}
	return err
}

// The address is part of the handle's meter, so that a stranger cannot lock a handle out.
func (c *IssueChallenge) meters() []Meter {
	return []Meter{addressMeter(LimitChallenges, c.Address, c.Handle), addressMeter(LimitJoins, c.Address)}
}

func (c *IssueChallenge) Needs(n *Needs) { n.Meters = append(n.Meters, c.meters()...) }

func (c *IssueChallenge) Apply(l *Ledger) error {
	if err := l.Policy.mayJoin(c.Handle); err != nil {
		return err
	}
	if err := l.charge(c.meters()...); err != nil {
		return err
	}

	c.Challenge.ExpiresAt = l.Now.Add(ChallengeLife)
	l.changes.Challenges = append(l.changes.Challenges, c.Challenge)
	return nil
}

// StartJoin checks a secret and charges for the call to GitHub that follows. It leaves the
// challenge good, so that a join can be tried again when GitHub is away or the gist is wrong.
type StartJoin struct {
	Handle  string
	Secret  string
	Address string

	Nonce string
}

func (s *StartJoin) Clean(Policy) (err error) {
	s.Handle, err = CleanHandle(s.Handle)
	return err
}

func (s *StartJoin) Needs(n *Needs) {
	n.Challenges = append(n.Challenges, HashSecret(s.Secret))
	n.Meters = append(n.Meters, addressMeter(LimitJoins, s.Address))
}

func (s *StartJoin) Apply(l *Ledger) error {
	challenge, err := l.findChallenge(s.Secret, s.Handle)
	if err != nil {
		return err
	}

	s.Nonce = challenge.Nonce
	return l.charge(addressMeter(LimitJoins, s.Address))
}

func (l *Ledger) findChallenge(secret, handle string) (Challenge, error) {
	challenge := l.Challenges[HashSecret(secret)]
	if !challenge.ExpiresAt.After(l.Now) || !strings.EqualFold(challenge.Handle, handle) {
		return Challenge{}, Forbidden.Errorf("This secret does not belong to an open challenge for %s. "+
			"A secret works once and lasts 15 minutes; call challenge for a new one.", handle)
	}
	return challenge, nil
}

// Join spends a challenge whose nonce GitHub has shown in the account's gist, and issues a token.
// All the account's earlier tokens end.
type Join struct {
	Account Author
	Secret  string
	Address string

	Token string
}

func (j *Join) Clean(Policy) error {
	j.Token = NewToken(Actor{Member: j.Account.ID})
	return nil
}

func (j *Join) Needs(n *Needs) {
	n.Challenges = append(n.Challenges, HashSecret(j.Secret))
	n.Members = append(n.Members, j.Account.ID)
	n.AllTokens = append(n.AllTokens, j.Account.ID)
	n.Handles = append(n.Handles, strings.ToLower(j.Account.Handle))
	n.Meters = append(n.Meters, addressMeter(LimitJoins, j.Address))
}

func (j *Join) Apply(l *Ledger) error {
	challenge, err := l.findChallenge(j.Secret, j.Account.Handle)
	if err != nil {
		return err
	}
	handle := challenge.Handle // in lower case
	if err := j.check(l, handle); err != nil {
		return err
	}

	delete(l.Challenges, challenge.SecretHash)
	l.changes.SpentChallenges = append(l.changes.SpentChallenges, challenge.SecretHash)
	// A join that succeeds does not count against its address: neither its challenge nor its call to GitHub.
	l.refund(addressMeter(LimitJoins, j.Address), 2)

	if former := l.memberCalled(handle); former != nil && former.ID != j.Account.ID {
		l.rename(former, former.Handle+formerHandleMark+MemberKey(former.ID))
	}
	member := l.enrol(j.Account.ID, j.Account.Handle, j.Token)
	if l.Policy.lists(handle) && l.memberPinnedTo(handle) == nil {
		member.Pins = append(slices.Clip(member.Pins), handle)
	}
	return nil
}

// check refuses an account that may not be a member under this handle.
func (j *Join) check(l *Ledger, handle string) error {
	member := l.members[j.Account.ID]
	if member != nil && member.Banned {
		return Forbidden.Errorf("This GitHub account is banned from this wire. The reason is at /log.")
	}
	if err := l.Policy.mayJoin(handle); err != nil {
		return err
	}

	pinned := l.memberPinnedTo(handle)
	if l.Policy.lists(handle) && pinned != nil && pinned != member {
		return Forbidden.Errorf("On this wire the handle %s stands for the GitHub account that first joined with it, "+
			"which is not yours.", handle)
	}

	namesake := l.memberCalled(handle)
	if namesake != nil && namesake.ID.Invited() && namesake.Active && l.Policy.Private {
		return Forbidden.Errorf("On this wire %s is an invited member, and no GitHub account. "+
			"Ask its operator to remove that member, or to invite you under another name.", handle)
	}
	return nil
}

// Leave ends the caller's membership. Its posts stay.
type Leave struct{ By Credential }

func (*Leave) Clean(Policy) error { return nil }

func (c *Leave) Needs(n *Needs) { n.dismissal(c.By.Member) }

func (c *Leave) Apply(l *Ledger) error {
	// The account's own token can always leave: again, and after the wire has stopped allowing it.
	if c.By.AgentToken {
		return l.admitTo(ToOwn, c.By)
	}
	if !c.By.matches(l.tokens[c.By.TokenHolder()]) {
		return errDeadToken()
	}

	member := l.members[c.By.Member]
	if member.Active {
		l.dismiss(member, c.By.Actor())
		l.log(Event{Type: Left, Actor: c.By.Actor(), Member: member.ID}, nil)
	}
	return nil
}
