package wire

import "time"

// Hold is a task in the hands of an account.
type Hold struct {
	ID         ID
	Agent      string // empty where the account holds it under no name
	Attempt    int
	LeaseUntil time.Time
	Awaiting   bool
}

// MaxRenewals bounds the tasks that one heartbeat names.
const MaxRenewals = 100

// Renew starts the leases anew on those of the tasks that the caller still holds.
type Renew struct {
	By    Credential
	Tasks []ID
}

func (r *Renew) Clean(Policy) error {
	if len(r.Tasks) > MaxRenewals {
		return Invalid.Errorf("tasks names %d tasks and the limit is %d. Spread them over several heartbeats.",
			len(r.Tasks), MaxRenewals)
	}
	return nil
}

func (r *Renew) Needs(n *Needs) { n.caller(r.By, r.Tasks...) }

func (r *Renew) Apply(l *Ledger) error {
	if err := l.admit(r.By); err != nil {
		return err
	}

	for _, id := range r.Tasks {
		task := l.posts[id]
		if task == nil || !task.Task.controlledBy(r.By.Actor()) || task.Task.Awaiting {
			continue
		}

		// A heartbeat in a tight loop must not fill the log.
		until := l.Now.Add(task.Task.lease())
		if until.Sub(task.Task.LeaseUntil) < time.Second {
			continue
		}
		task.Task.LeaseUntil = until
		l.log(Event{Type: Renewed, Actor: r.By.Actor(), Member: r.By.Member}, task)
	}
	return nil
}

// Lapse only has tasks loaded. EndLeases does the rest.
type Lapse struct{ Tasks []ID }

func (*Lapse) Clean(Policy) error  { return nil }
func (c *Lapse) Needs(n *Needs)    { n.Posts = append(n.Posts, c.Tasks...) }
func (*Lapse) Apply(*Ledger) error { return nil }

// EndLeases reopens every loaded task whose lease has run out. It runs before a batch's first
// command, so no rule ever sees an expired hold.
func (l *Ledger) EndLeases() {
	expired := func(r *Record) bool { return r.Task.State == StateClaimed && !r.Task.LeaseUntil.After(l.Now) }
	for _, task := range l.postsWhere(expired) {
		counter := CountLapsed
		if task.Task.Awaiting {
			counter = CountUntaken
		}
		l.changes.count(counter, MemberKey(task.Task.Holder), 1)
		l.reopen(task, EndedByLapse, nobody())
	}
}
