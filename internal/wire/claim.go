package wire

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Pattern asks for the oldest tasks that are free to claim and pass a filter.
type Pattern struct {
	Filter Filter
	// Member, if set, makes the search thorough: it leaves out what this member released, and
	// finds enough for every command in the batch. Otherwise claims with one filter share a short list.
	Member MemberID

	// Set by the store.
	Found []ID
	More  bool // there may be others beyond Found
}

// Thorough reports whether the search is for one claim alone.
func (p *Pattern) Thorough() bool { return p.Member != 0 }

// ErrLookAgain says that a claim's short list ran out although the pool may hold more.
// Running the same command once more settles it.
var ErrLookAgain = errors.New("the short list of tasks ran out")

// ClaimKey names the hold that a member took with a key.
type ClaimKey struct {
	Member MemberID
	Key    Digest
}

// Claim takes one task: the one with ID, or else the oldest that passes Filter.
type Claim struct {
	By     Credential
	ID     ID
	Filter Filter
	Key    string

	Won     ID // zero if no task passed the filter
	Status  *TaskStatus
	key     Digest
	pattern Pattern
}

func (c *Claim) Clean(policy Policy) error {
	f := form{policy: policy}
	f.key(&c.Key)
	f.keep(c.Filter.Clean())
	byPattern := len(c.Filter.Tags)+len(c.Filter.Authors) > 0
	f.require(c.ID != 0 || byPattern, "Say which task: give its id, or tags or authors to take the oldest that matches.")
	f.require(c.ID == 0 || !byPattern, "Give either id, or tags and authors, not both.")
	c.key, c.pattern = c.By.keyDigest(c.Key), Pattern{Filter: c.Filter}
	return f.err
}

func (c *Claim) Needs(n *Needs) {
	n.caller(c.By, c.ID)
	n.Meters = append(n.Meters, c.By.meter(LimitClaims))
	if c.ID == 0 {
		n.Patterns = append(n.Patterns, &c.pattern)
		if c.key != 0 {
			n.ClaimKeys = append(n.ClaimKeys, ClaimKey{c.By.Member, c.key})
		}
	}
}

func (c *Claim) Apply(l *Ledger) error {
	c.Won, c.Status = 0, nil
	task, err := c.choose(l)
	if task == nil || err != nil {
		return err
	}
	if !c.repeats(task) {
		if err := c.take(l, task); err != nil {
			return err
		}
	}
	c.Won, c.Status = task.ID, l.status(task)
	return nil
}

func (c *Claim) repeats(task *Record) bool {
	return c.key != 0 && task.Task.heldBy(c.By.Member) && task.Task.ClaimKey == c.key
}

func (c *Claim) choose(l *Ledger) (*Record, error) {
	if c.ID != 0 {
		return l.findTask(c.By, c.ID)
	}
	if err := l.admit(c.By); err != nil {
		return nil, err
	}
	if c.key != 0 {
		if won := l.postsWhere(c.repeats); len(won) > 0 {
			return won[0], nil
		}
	}
	if l.handsFull(c.By.Member) {
		return nil, l.errHandsFull()
	}
	for _, id := range c.pattern.Found {
		if task := l.posts[id]; task.claimable() && !slices.Contains(task.Task.ReleasedBy, c.By.Member) {
			return task, nil
		}
	}
	if c.pattern.More {
		c.pattern.Member = c.By.Member
		return nil, ErrLookAgain
	}
	return nil, nil
}

func (c *Claim) take(l *Ledger, task *Record) error {
	t, member := &task.Task, c.By.Member
	takesUpAward := t.heldBy(member) && t.Awaiting && task.shown()
	if !takesUpAward {
		if err := l.requireOpen(task, "claimed"); err != nil {
			return err
		}
		if t.Mode == ModeBids {
			return Forbidden.Errorf("Task %d goes to the bid that its author awards. Call bid instead.", task.ID)
		}
		if l.handsFull(member) {
			return l.errHandsFull()
		}
	}
	if err := l.charge(c.By.meter(LimitClaims)); err != nil {
		return err
	}
	if !takesUpAward {
		l.startHold(task, member, member)
	}
	t.Awaiting, t.ClaimKey, t.LeaseUntil = false, c.key, l.Now.Add(t.lease())
	l.step(Claimed, member, task)
	l.notify(Claimed, member, task, task.Author)
	return nil
}

func (l *Ledger) errHandsFull() error {
	return &Error{
		Code: RateLimited, RetryAfter: time.Minute,
		Message: fmt.Sprintf("The limit of %d tasks held at once is reached. Report or release one first.", l.Policy.Limits[LimitHolds]),
	}
}
