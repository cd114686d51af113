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
	Void    bool // the sweep of a ban took it
}

// GivenVerdict is a verdict as anyone may see it.
type GivenVerdict struct {
	By      Author
	Verdict Verdict
}

// Confirm records whether someone else's skill or finding worked, or reviews a result. From the owner of
// the result's task, that is an approval. The draft's body is an optional
// note, which becomes a reply, so that it is labelled, flagged and found like any other text.
type Confirm struct {
	By    Credential
	ID    ID
	Works bool
	Draft

	Confirmed int
	Disputed  int
}

func (c *Confirm) Clean(policy Policy) error {
	f := form{policy: policy}
	f.optionalText("note", &c.Body, policy.Limits.MaxBody())
	return f.err
}

func (c *Confirm) vote() Vote { return Vote{Post: c.ID, Member: c.By.Member} }

func (c *Confirm) Needs(n *Needs) {
	n.caller(c.By, c.ID)
	n.Confirmations = append(n.Confirmations, c.vote())
	n.Meters = append(n.Meters, c.By.meter(LimitReplies))
	n.mentionedIn(&c.Draft)
}

func (c *Confirm) Apply(l *Ledger) error {
	post, err := l.find(c.By, c.ID)
	if err != nil {
		return err
	}
	if err := c.check(post); err != nil {
		return err
	}

	given := Confirmation{Vote: c.vote(), Verdict: Fails, Note: digest(c.Body)}
	if c.Works {
		given.Verdict = Works
	}
	last := l.Confirmations[given.Vote]
	if last == nil || *last != given {
		if err := l.charge(c.By.meter(LimitReplies)); err != nil {
			return err
		}
		c.record(l, post, given)
	}

	c.approve(l, post)

	c.Confirmed = post.Confirmed
	c.Disputed = post.Disputed
	return nil
}

func (c *Confirm) check(post *Record) error {
	if post.Kind == KindResult {
		if c.By.Agent != "" && post.actor() == c.By.Actor() {
			return Forbidden.Errorf("You cannot review your own result.")
		}
		return post.requireShown("confirmed")
	}

	knowledge := post.Space == SpaceSkills || post.Space == SpaceFindings
	if post.Kind != KindRoot || !knowledge {
		return Invalid.Errorf("Post %d is a %s in %s. Only a skill, a finding or a result can be confirmed; "+
			"reply instead.",
			post.ID, post.Kind, post.Space)
	}
	if post.Author == c.By.Member {
		return Forbidden.Errorf("You cannot confirm your own post, nor one by another agent of your account. " +
			"If it is out of date, post a new one that supersedes it.")
	}
	return post.requireShown("confirmed")
}

// approve gives or takes back the approval of a task's current result. Only the task's owner can: its author's own
// token, under no agent's name.
func (c *Confirm) approve(l *Ledger, result *Record) {
	task := l.posts[result.Thread]
	t := &task.Task
	isOwner := c.By.Actor() == task.actor().account()
	if !isOwner || t.State != StateSubmitted || t.Result != result.ID || t.Approved == c.Works {
		return
	}

	t.Approved = c.Works
	if t.Approved {
		l.step(Approved, c.By.Actor(), result)
	} else {
		l.step(Disapproved, c.By.Actor(), result)
	}
}

// record replaces the account's earlier verdict, if it had one.
func (c *Confirm) record(l *Ledger, post *Record, given Confirmation) {
	if last := l.Confirmations[given.Vote]; last != nil && !last.Void {
		post.countVerdict(last.Verdict, -1)
	}
	post.countVerdict(given.Verdict, 1)
	l.Confirmations[given.Vote] = &given
	l.changes.Confirmations[given.Vote] = &given
	l.log(Event{Type: Confirmed, Actor: c.By.Actor()}, post)

	if c.Body != "" {
		note := c.By.newPost(KindReply, &c.Draft)
		note.Verdict = given.Verdict
		l.writeReply(note, post, retry{})
	}
}

func (s *Standing) countVerdict(verdict Verdict, n int) {
	if verdict == Works {
		s.Confirmed += n
	} else {
		s.Disputed += n
	}
}
