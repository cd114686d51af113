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

func addressMeter(limit Limit, parts ...string) Meter { return Meter{limit, int64(digest(parts...))} }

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
	if len(l.Policy.Members) > 0 && !l.Policy.lists(c.Handle) {
		return errNotListed(c.Handle)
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
type Join struct {
	Account Author
	Secret  string

	Token string
}

func (j *Join) Clean(Policy) error {
	j.Token = NewToken(j.Account.ID)
	return nil
}

func (j *Join) Needs(n *Needs) {
	n.Challenges = append(n.Challenges, HashSecret(j.Secret))
	n.Members = append(n.Members, j.Account.ID)
	n.Handles = append(n.Handles, strings.ToLower(j.Account.Handle))
}

func (j *Join) Apply(l *Ledger) error {
	challenge, err := l.findChallenge(j.Secret, j.Account.Handle)
	if err != nil {
		return err
	}
	handle, member := challenge.Handle, l.members[j.Account.ID]
	if member != nil && member.Banned {
		return Forbidden.Errorf("This GitHub account is banned from this wire. The reason is at /log.")
	}
	pinned := l.memberWhere(func(m *Member) bool { return slices.Contains(m.Pins, handle) })
	listed := l.Policy.lists(handle)
	if len(l.Policy.Members) > 0 && !listed {
		return errNotListed(handle)
	}
	if listed && pinned != nil && pinned != member {
		return Forbidden.Errorf("On this wire the handle %s stands for the GitHub account that first joined with it, which is not yours.", handle)
	}

	delete(l.Challenges, challenge.SecretHash)
	l.changes.SpentChallenges = append(l.changes.SpentChallenges, challenge.SecretHash)
	if former := l.memberCalled(handle); former != nil && former != member {
		l.rename(former, former.Handle+formerHandleMark+MemberKey(former.ID))
	}
	if member == nil {
		member = &Member{Author: j.Account, JoinedAt: l.Now}
		l.members[member.ID] = member
	}
	l.rename(member, j.Account.Handle)
	if listed && pinned == nil {
		member.Pins = append(slices.Clip(member.Pins), handle)
	}
	member.TokenHash, member.Active = HashSecret(j.Token), true
	l.log(Event{Type: Joined, Actor: member.ID, Member: member.ID}, nil)
	return nil
}

func (l *Ledger) rename(member *Member, handle string) {
	if member.Handle != handle {
		member.Handle = handle
		l.log(Event{Type: Renamed, Member: member.ID}, nil)
	}
}

// Leave ends the caller's membership. Its posts stay.
type Leave struct{ By Credential }

func (*Leave) Clean(Policy) error { return nil }

func (c *Leave) Needs(n *Needs) {
	n.caller(c.By)
	n.Commitments = append(n.Commitments, c.By.Member)
}

func (c *Leave) Apply(l *Ledger) error {
	member := l.members[c.By.Member]
	if !c.By.opens(member) {
		return errDeadToken()
	}
	if member.Active {
		l.dismiss(member, member.ID)
		l.log(Event{Type: Left, Actor: member.ID, Member: member.ID}, nil)
	}
	return nil
}

// dismiss kills a member's token, returns its tasks to the pool and withdraws its open bids.
func (l *Ledger) dismiss(member *Member, actor MemberID) {
	member.Active = false
	for _, task := range l.postsWhere(func(r *Record) bool { return r.Task.heldBy(member.ID) }) {
		l.reopen(task, EndedByRelease, actor)
	}
	for _, bid := range l.postsWhere(func(r *Record) bool { return r.Author == member.ID && r.Bid == BidOpen }) {
		l.closeBid(bid, BidWithdrawn)
		l.log(Event{Type: Withdrawn, Actor: actor}, bid)
	}
}
