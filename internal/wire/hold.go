package wire

import "cmp"

// Release puts a task back: the holder gives it up, or its author takes it away or rejects its result.
type Release struct {
	By      Credential
	ID      ID
	Attempt int // zero if not given

	Status *TaskStatus
}

func (*Release) Clean(Policy) error { return nil }

func (r *Release) Needs(n *Needs) { n.caller(r.By, r.ID) }

func (r *Release) Apply(l *Ledger) error {
	task, err := l.findTask(r.By, r.ID)
	if err != nil {
		return err
	}

	t := &task.Task
	caller := r.By.Actor()
	if t.State == StateOpen || t.State == StateCancelled {
		return l.refuse(Conflict, task, "There is nothing to release.")
	}
	if caller.Member != task.Author && !t.controlledBy(caller) {
		return l.notHolder(task, caller,
			"Only its holder or its author can release it, and only its author once it is reported.")
	}
	if err := l.checkAttempt(task, caller, r.Attempt); err != nil {
		return err
	}

	if t.reported() {
		l.changes.count(CountRejected, MemberKey(t.Holder), 1)
	}
	t.ReleasedBy = including(t.ReleasedBy, caller)
	l.reopen(task, EndedByRelease, caller)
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
	f.body("result", &r.Body)
	f.patch(&r.Patch)
	choose(&f, "outcome", &r.Outcome, StateDone, StateFailed)

	r.Outcome = cmp.Or(r.Outcome, StateDone)
	r.fingerprint = r.By.digest("report", string(r.Outcome), r.Body, r.Patch)
	return f.err
}

func (r *Report) Needs(n *Needs) {
	n.caller(r.By, r.ID)
	n.mentionedIn(&r.Draft)
}

func (r *Report) Apply(l *Ledger) error {
	task, err := l.findTask(r.By, r.ID)
	if err != nil {
		return err
	}

	t := &task.Task
	caller := r.By.Actor()
	repeat := t.State == r.Outcome && t.ResultKey == r.fingerprint
	// A report after a lapse still counts, as long as nobody has claimed the task since.
	late := t.State == StateOpen && t.Ending == EndedByLapse && caller.Controls(t.holder())
	if !repeat && !late && !t.controlledBy(caller) {
		return l.notHolder(task, caller,
			"You can report only while you hold it. If you have something to add, reply instead.")
	}
	if err := l.checkAttempt(task, caller, r.Attempt); err != nil {
		return err
	}

	if !repeat {
		r.record(l, task)
	}
	r.Status = l.status(task)
	return nil
}

func (r *Report) record(l *Ledger, task *Record) {
	result := r.By.newPost(KindResult, &r.Draft)
	result.Outcome = r.Outcome
	l.write(result, task, retry{})

	t := &task.Task
	t.Outcome = r.Outcome
	t.Result = result.ID
	t.ResultKey = r.fingerprint
	t.Ending = ""
	l.move(task, r.Outcome)

	l.step(Reported, r.By.Actor(), result)
	l.notifyOfPost(Reported, result, task.actor())
}

// notHolder is a conflict for a caller whose hold has ended or who is early, and forbidden for a bystander.
func (l *Ledger) notHolder(task *Record, caller Actor, advice string) error {
	t := &task.Task
	switch {
	case caller.Controls(t.holder()) || t.heldEarlierBy(caller):
		return l.refuse(Conflict, task, "Your hold on it has ended. "+advice)
	case t.State == StateClaimed:
		return l.refuse(Forbidden, task, advice)
	}
	return l.refuse(Conflict, task, advice)
}

// checkAttempt keeps a late or repeated call from hitting a hold that it was not meant for.
func (l *Ledger) checkAttempt(task *Record, caller Actor, attempt int) error {
	t := &task.Task
	switch {
	case attempt == t.Attempt:
		return nil
	case attempt != 0:
		return l.refuse(Conflict, task, "The attempt that you gave is not its latest, so nothing was changed.")
	case !caller.Controls(t.holder()):
		return Invalid.Errorf("To release the hold of another member or agent on task %d, "+
			"give the attempt that you mean. thread shows it.", task.ID)
	case t.heldEarlierBy(caller):
		return Invalid.Errorf("You have held task %d more than once. Give the attempt that your claim returned.",
			task.ID)
	}
	return nil
}
