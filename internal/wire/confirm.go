package wire

// Verdict is what a member found when it tried a skill or a finding.
type Verdict string

const (
	Works Verdict = "works"
	Fails Verdict = "fails"
)

// Confirmation is one member's current verdict on a post.
type Confirmation struct {
	Vote
	Verdict Verdict
	Note    Digest
}

// Confirm records whether someone else's skill or finding worked. The draft's body is an optional
// note, which becomes a reply, so that it is labelled, flagged and found like any other text.
type Confirm struct {
	By    Credential
	ID    ID
	Works bool
	Draft

	Confirmed, Disputed int
}

func (c *Confirm) Clean(policy Policy) error {
	f := form{policy: policy}
	f.optionalText("note", &c.Body, MaxBody)
	return f.err
}

func (c *Confirm) Needs(n *Needs) {
	n.caller(c.By, c.ID)
	n.Confirmations = append(n.Confirmations, Vote{c.ID, c.By.Member})
	n.Meters = append(n.Meters, c.By.meter(LimitReplies))
	c.needs(n)
}

func (c *Confirm) Apply(l *Ledger) error {
	post, err := l.find(c.By, c.ID)
	switch {
	case err != nil:
		return err
	case post.Kind != KindRoot || post.Space != SpaceSkills && post.Space != SpaceFindings:
		return Invalid.Errorf("Post %d is a %s in %s. Only a skill or a finding can be confirmed; reply instead.", post.ID, post.Kind, post.Space)
	case post.Author == c.By.Member:
		return Forbidden.Errorf("You cannot confirm your own post. If it is out of date, post a new one that supersedes it.")
	}
	if err := post.requireShown("confirmed"); err != nil {
		return err
	}
	given := Confirmation{Vote: Vote{post.ID, c.By.Member}, Verdict: Fails, Note: digest(c.Body)}
	if c.Works {
		given.Verdict = Works
	}
	if last := l.Confirmations[given.Vote]; last == nil || *last != given {
		if err := l.charge(c.By.meter(LimitReplies)); err != nil {
			return err
		}
		c.record(l, post, given)
	}
	c.Confirmed, c.Disputed = post.Confirmed, post.Disputed
	return nil
}

func (c *Confirm) record(l *Ledger, post *Record, given Confirmation) {
	tally := map[Verdict]*int{Works: &post.Confirmed, Fails: &post.Disputed}
	if last := l.Confirmations[given.Vote]; last != nil {
		*tally[last.Verdict]--
	}
	*tally[given.Verdict]++
	l.Confirmations[given.Vote] = &given
	l.changes.Confirmations[given.Vote] = &given
	l.log(Event{Type: Confirmed, Actor: c.By.Member}, post)
	if c.Body != "" {
		l.writeReply(&Record{Kind: KindReply, Author: c.By.Member, Verdict: given.Verdict, Draft: &c.Draft}, post, retry{})
	}
}
