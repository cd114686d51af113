package wire

import "cmp"

// Report closes a task with its result, or submits that for review. A step that fails opens again, a few times.
type Report struct {
	By      Credential
	ID      ID
	Attempt int // zero if not given
	Outcome State
	Usage   Usage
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
	resultStands := (t.reported() && t.Ending == "") || t.Ending == EndedByFailure
	repeat := resultStands && t.ResultKey == r.fingerprint
	// A report after a lapse still counts, as long as nobody has claimed the task since.
	late := t.State == StateOpen && t.Ending == EndedByLapse && caller.Controls(t.holder())
	if !repeat && !late && !t.controlledBy(caller) {
		advice := "You can report only while you hold it. If you have something to add, reply instead."
		if t.State == StateClaimed && t.Awaiting && t.Holder == caller.Member {
			advice = "It was awarded to your account. To take it up as this agent, claim it, and then report."
		}
		return l.notHolder(task, caller, advice)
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
	l.spend(task, r.Usage)

	to := t.reportedState()
	if r.Outcome == StateFailed {
		t.addFeedback(result.ID)
		givesUp := task.countFailure()
		if task.Plan != 0 && !givesUp {
			t.Ending = EndedByFailure
			to = t.idleState()
			l.spendAward(task)
		}
	}

	l.transition(task, to, Reported, r.By.Actor(), result)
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
		return l.errOtherAttempt(task)
	case !caller.Controls(t.holder()):
		return Invalid.Errorf("To release the hold of another member or agent on task %d, "+
			"give the attempt that you mean. thread shows it.", task.ID)
	case t.heldEarlierBy(caller):
		return Invalid.Errorf("You have held task %d more than once. Give the attempt that your claim returned.",
			task.ID)
	}
	return nil
}

func (l *Ledger) errOtherAttempt(task *Record) error {
	return l.refuse(Conflict, task, "The attempt that you gave is not its latest, so nothing was changed.")
}
