package wire

import (
	"cmp"
	"slices"
	"time"
)

// Release puts a task back: the holder gives it up, or its author takes it away or rejects its result.
type Release struct {
	By      Credential
	ID      ID
	Attempt int // zero if not given

	Status *TaskStatus
}

func (*Release) Clean(Policy) error { return nil }
func (r *Release) Needs(n *Needs)   { n.caller(r.By, r.ID) }

func (r *Release) Apply(l *Ledger) error {
	task, err := l.findTask(r.By, r.ID)
	if err != nil {
		return err
	}
	t, member := &task.Task, r.By.Member
	switch {
	case t.State == StateOpen || t.State == StateCancelled:
		return l.refuse(Conflict, task, "There is nothing to release.")
	case member != task.Author && !t.heldBy(member):
		return l.notHolder(task, member, "Only its holder or its author can release it, and only its author once it is reported.")
	}
	if err := l.checkAttempt(task, member, r.Attempt); err != nil {
		return err
	}
	if t.State != StateClaimed {
		l.changes.Counts[Counter{CountRejected, MemberKey(t.Holder)}]++
	}
	t.ReleasedBy = including(t.ReleasedBy, member)
	l.reopen(task, EndedByRelease, member)
	r.Status = l.status(task)
	return nil
}

// Report closes a task with its result.
type Report struct {
	By      Credential
	ID      ID
	Attempt int // zero if not given
	Outcome State
	Draft

	Status      *TaskStatus
	fingerprint Digest
}

func (r *Report) Clean(policy Policy) error {
	f := form{policy: policy}
	f.text("result", &r.Body, MaxBody)
	f.patch(&r.Patch)
	choose(&f, "outcome", &r.Outcome, StateDone, StateFailed)
	r.Outcome = cmp.Or(r.Outcome, StateDone)
	r.fingerprint = r.By.digest("report", string(r.Outcome), r.Body, r.Patch)
	return f.err
}

func (r *Report) Needs(n *Needs) {
	n.caller(r.By, r.ID)
	r.needs(n)
}

func (r *Report) Apply(l *Ledger) error {
	task, err := l.findTask(r.By, r.ID)
	if err != nil {
		return err
	}
	t, member := &task.Task, r.By.Member
	repeat := t.State == r.Outcome && t.ResultKey == r.fingerprint
	late := t.State == StateOpen && t.Ending == EndedByLapse && t.Holder == member
	if !repeat && !late && !t.heldBy(member) {
		return l.notHolder(task, member, "You can report only while you hold it. If you have something to add, reply instead.")
	}
	if err := l.checkAttempt(task, member, r.Attempt); err != nil {
		return err
	}
	if !repeat {
		result := &Record{Kind: KindResult, Author: member, Outcome: r.Outcome, Draft: &r.Draft}
		l.write(result, task, retry{})
		t.Outcome, t.Result, t.ResultKey, t.Ending = r.Outcome, result.ID, r.fingerprint, ""
		l.move(task, r.Outcome)
		l.step(Reported, member, result)
		l.notify(Reported, member, result, task.Author)
		l.mention(result, task.Author)
	}
	r.Status = l.status(task)
	return nil
}

// notHolder is a conflict for a member whose hold has ended or who is early, and forbidden for a bystander.
func (l *Ledger) notHolder(task *Record, member MemberID, advice string) error {
	t := &task.Task
	switch {
	case t.Holder == member || slices.Contains(t.PastHolders, member):
		return l.refuse(Conflict, task, "Your hold on it has ended. "+advice)
	case t.State == StateClaimed:
		return l.refuse(Forbidden, task, advice)
	}
	return l.refuse(Conflict, task, advice)
}

// checkAttempt keeps a late or repeated call from hitting a hold that it was not meant for.
func (l *Ledger) checkAttempt(task *Record, member MemberID, attempt int) error {
	switch t := &task.Task; {
	case attempt != 0 && attempt != t.Attempt:
		return l.refuse(Conflict, task, "The attempt that you gave is not its latest, so nothing was changed.")
	case attempt == 0 && t.Holder != member:
		return Invalid.Errorf("To release another member's hold on task %d, give the attempt that you mean. thread shows it.", task.ID)
	case attempt == 0 && slices.Contains(t.PastHolders, member):
		return Invalid.Errorf("You have held task %d more than once. Give the attempt that your claim returned.", task.ID)
	}
	return nil
}

// Hold is a task in a member's hands.
type Hold struct {
	ID         ID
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

func (r *Renew) Clean(policy Policy) error {
	f := form{policy: policy}
	f.require(len(r.Tasks) <= MaxRenewals, "tasks names %d tasks and the limit is %d. Spread them over several heartbeats.", len(r.Tasks), MaxRenewals)
	return f.err
}

func (r *Renew) Needs(n *Needs) { n.caller(r.By, r.Tasks...) }

func (r *Renew) Apply(l *Ledger) error {
	if err := l.admit(r.By); err != nil {
		return err
	}
	for _, id := range r.Tasks {
		task := l.posts[id]
		if task == nil || !task.Task.heldBy(r.By.Member) || task.Task.Awaiting {
			continue
		}
		// A heartbeat in a tight loop must not fill the log.
		if until := l.Now.Add(task.Task.lease()); until.Sub(task.Task.LeaseUntil) >= time.Second {
			task.Task.LeaseUntil = until
			l.log(Event{Type: Renewed, Actor: r.By.Member, Member: r.By.Member}, task)
		}
	}
	return nil
}

// Lapse brings tasks before the ledger, whose EndLeases does the rest.
type Lapse struct{ Tasks []ID }

func (*Lapse) Clean(Policy) error  { return nil }
func (c *Lapse) Needs(n *Needs)    { n.Posts = append(n.Posts, c.Tasks...) }
func (*Lapse) Apply(*Ledger) error { return nil }

// EndLeases reopens every loaded task whose lease has run out. It runs before a batch's first
// command, so no rule ever sees an expired hold.
func (l *Ledger) EndLeases() {
	for _, task := range l.postsWhere(func(r *Record) bool { return r.Task.State == StateClaimed && !r.Task.LeaseUntil.After(l.Now) }) {
		l.changes.Counts[Counter{CountLapsed, MemberKey(task.Task.Holder)}]++
		l.reopen(task, EndedByLapse, 0)
	}
}
