package wire

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Pattern asks for the first tasks that are free to claim and pass a filter.
type Pattern struct {
	Filter Filter
	Plan   ID
	Repos  []Digest // if any, a task with a repository must have one of these
	// For, if set, makes the search thorough: it leaves out what this actor cannot take, and finds
	// enough for every command in the batch. Otherwise claims with one filter share a short list.
	For Actor

	// Set by the store.
	Found []ID
	More  bool // there may be others beyond Found
}

// Thorough reports whether the search is for one claim alone.
func (p *Pattern) Thorough() bool { return p.For.Member != 0 }

// ErrLookAgain says that a claim's short list ran out although the pool may hold more.
// Running the same command once more settles it.
var ErrLookAgain = errors.New("the short list of tasks ran out")

// MaxRepos bounds the repositories in one claim.
const MaxRepos = 100

// ClaimKey names the hold that a member took with a key.
type ClaimKey struct {
	Member MemberID
	Key    Digest
}

// Claim takes one task: the one with ID, or else the best that passes Filter, Plan and Repos.
type Claim struct {
	By     Credential
	ID     ID
	Filter Filter
	Plan   ID
	Repos  []string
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

	byPattern := len(c.Filter.Tags)+len(c.Filter.Authors) > 0 || c.Plan != 0
	f.require(c.ID != 0 || byPattern || len(c.Repos) > 0,
		"Say which task: give its id, or tags, authors, plan or repos to take the first that matches.")
	f.require(len(c.Repos) <= MaxRepos, "repos names %d repositories and the limit is %d.", len(c.Repos), MaxRepos)
	f.require(c.ID == 0 || !byPattern, "Give either id, or tags, authors and plan, not both.")

	c.key = c.By.keyDigest(c.Key)
	c.pattern = Pattern{Filter: c.Filter, Plan: c.Plan}
	for _, repo := range c.Repos {
		c.pattern.Repos = with(c.pattern.Repos, RepoDigest(repo))
	}
	return f.err
}

func (c *Claim) Needs(n *Needs) {
	n.caller(c.By, c.ID)
	n.Meters = append(n.Meters, c.By.meter(LimitClaims))
	if c.ID != 0 {
		return
	}

	n.Patterns = append(n.Patterns, &c.pattern)
	if c.key != 0 {
		n.ClaimKeys = append(n.ClaimKeys, ClaimKey{Member: c.By.Member, Key: c.key})
	}
}

func (c *Claim) Apply(l *Ledger) error {
	c.Won = 0
	c.Status = nil
	task, err := c.choose(l)
	if task == nil || err != nil {
		return err
	}

	if !c.repeats(task) {
		if err := c.take(l, task); err != nil {
			return err
		}
	}
	c.Won = task.ID
	c.Status = l.status(task)
	return nil
}

// repeats reports whether an earlier copy of this call won the task.
func (c *Claim) repeats(task *Record) bool {
	return c.key != 0 && task.Task.controlledBy(c.By.Actor()) && task.Task.ClaimKey == c.key
}

// choose returns the task to take, or nil if none passes the filter.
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
	if l.atHoldLimit(c.By.Member) {
		return nil, l.errHoldLimit()
	}

	// A shared list may hold only what this caller cannot take, or has tried, where the pool has better.
	caller := c.By.Actor()
	best := l.bestFor(&c.pattern, caller)
	doubtful := best == nil || best.Task.triedBy(caller) || !slices.Contains(c.pattern.Found, best.ID)
	if doubtful && c.pattern.More && !c.pattern.Thorough() {
		c.pattern.For = caller
		return nil, ErrLookAgain
	}
	return best, nil
}

func (c *Claim) take(l *Ledger, task *Record) error {
	caller := c.By.Actor()
	takesUpAward := awardedTo(caller, task)
	if !takesUpAward {
		if err := c.mayStart(l, task); err != nil {
			return err
		}
	}
	if err := l.charge(c.By.meter(LimitClaims)); err != nil {
		return err
	}

	if !takesUpAward {
		l.startHold(task, caller, caller)
	}
	t := &task.Task
	t.HolderAgent = caller.Agent
	t.Awaiting = false
	l.startFromSeriesEnd(task)
	t.ClaimKey = c.key
	t.LeaseUntil = l.Now.Add(t.lease())

	l.step(Claimed, caller, task)
	l.notify(Claimed, caller, task, task.actor())
	return nil
}

// awardedTo reports whether the task waits for this caller's claim. A bid that was made under no
// name can be taken up by any of the account's agents.
func awardedTo(caller Actor, task *Record) bool {
	t := &task.Task
	waits := t.State == StateClaimed && t.Awaiting && task.shown()
	return waits && (caller.Controls(t.holder()) || t.holder().Controls(caller))
}

// mayStart refuses a claim that would begin a new attempt.
func (c *Claim) mayStart(l *Ledger, task *Record) error {
	if err := l.requireOpen(task, "claimed"); err != nil {
		return err
	}
	if task.Task.Mode == ModeBids {
		return Forbidden.Errorf("Task %d goes to the bid that its author awards. Call bid instead.", task.ID)
	}
	if err := l.checkWorker(task, c.By.Member); err != nil {
		return err
	}
	if l.atHoldLimit(c.By.Member) {
		return l.errHoldLimit()
	}
	return nil
}

func (l *Ledger) errHoldLimit() error {
	return &Error{
		Code:       RateLimited,
		RetryAfter: time.Minute,
		Message: fmt.Sprintf(
			"The limit of %d tasks held at once is reached, counted for %s. Report or release one first. %s",
			l.Policy.Limits[LimitHolds],
			ForAccount,
			LimitHolds.howToRaise(),
		),
	}
}
