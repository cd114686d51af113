package wire

import "slices"

// Release puts a task back. Its holder gives it up or asks a question. Its author takes it away, sends its result
// back, or tries it again after it has failed. The draft's body is an optional reason, which becomes a reply.
type Release struct {
	By       Credential
	ID       ID
	Attempt  int // zero if not given
	Ask      bool
	Conflict bool // the result is sent back only because it did not merge
	Usage    Usage
	Draft

	Status *TaskStatus
}

func (r *Release) Clean(policy Policy) error {
	f := form{policy: policy}
	f.optionalText("reason", &r.Body, policy.Limits.MaxBody())
	f.require(!r.Ask || r.Body != "", "ask needs the question. Give it as reason.")
	return f.err
}

func (r *Release) Needs(n *Needs) {
	n.caller(r.By, r.ID)
	n.mentionedIn(&r.Draft)
}

func (r *Release) Apply(l *Ledger) error {
	task, err := l.findTask(r.By, r.ID)
	if err != nil {
		return err
	}
	if err := r.check(l, task); err != nil {
		return err
	}

	switch state := task.Task.State; {
	case r.Ask:
		r.ask(l, task)
	case state == StateClaimed:
		r.giveBack(l, task)
	case state == StateBlocked:
		r.giveReason(l, task)
		l.answer(task, r.By.Actor())
	case state == StateFailed:
		r.giveReason(l, task)
		l.retry(task, r.By.Actor())
	default:
		r.sendBack(l, task)
	}
	r.Status = l.status(task)
	return nil
}

func (r *Release) check(l *Ledger, task *Record) error {
	t := &task.Task
	caller := r.By.Actor()
	isAuthor := caller.Member == task.Author
	// An author may let a task go on without answering its question. A repeated or late call may not.
	waivesQuestion := t.State == StateBlocked && t.Blocking && mayAnswer(caller, task) && !r.Ask &&
		(r.Attempt == 0 || r.Attempt == t.Attempt)

	switch {
	case task.IsPlan():
		return Invalid.Errorf("Post %d is a plan. Release one of its steps, or revise it with plan.", task.ID)
	case waivesQuestion:
		return nil
	case t.idle() || t.State == StateCancelled:
		return l.refuse(Conflict, task, "There is nothing to release.")
	case task.landed():
		return errLanded(task, "reopened")
	case r.Ask && !t.controlledBy(caller):
		return l.notHolder(task, caller, "Only its holder can ask a question this way. Reply instead.")
	case !isAuthor && !t.controlledBy(caller):
		return l.notHolder(task, caller,
			"Only its holder or its author can release it, and only its author once it is reported.")
	}
	return l.checkAttempt(task, caller, r.Attempt)
}

// giveReason posts the reason, if there is one, for the next holder to read.
func (r *Release) giveReason(l *Ledger, task *Record) {
	if r.Body == "" {
		return
	}

	parent := task
	if task.Task.reported() {
		parent = l.posts[task.Task.Result]
	}
	reason := r.By.newPost(KindReply, &r.Draft)
	l.writeReply(reason, parent, retry{})
	task.Task.addFeedback(reason.ID)
}

// giveBack ends a hold. If that is the holder's own act, its claims by pattern pass over the task from now on.
func (r *Release) giveBack(l *Ledger, task *Record) {
	caller := r.By.Actor()
	r.giveReason(l, task)
	if task.Task.controlledBy(caller) {
		l.spend(task, r.Usage)
		task.passOver(caller)
	}
	l.reopen(task, EndedByRelease, caller)
}

// passOver keeps an actor's claims by pattern from taking the task again. A plan's step has to be done by someone,
// so it is never passed over.
func (r *Record) passOver(actor Actor) {
	if r.Plan == 0 {
		r.Task.ReleasedBy = with(r.Task.ReleasedBy, actor.Key())
	}
}

// ask ends a hold with a question. One from the author's own account blocks the task until it is answered.
func (r *Release) ask(l *Ledger, task *Record) {
	t := &task.Task
	caller := r.By.Actor()
	question := r.By.newPost(KindReply, &r.Draft)
	l.write(question, task, retry{})

	t.Question = question.ID
	t.Blocking = caller.Member == task.Author
	t.addFeedback(question.ID)
	l.spend(task, r.Usage)
	task.passOver(caller)
	l.undoHold(task, EndedByRelease, t.idleState(), Asked, caller)

	asked := task.actor()
	if asked == caller {
		asked = caller.account()
	}
	l.notifyOfPost(NoticeQuestion, question, asked)
}

// answer lets a task go on after its question.
func (l *Ledger) answer(task *Record, by Actor) {
	task.Task.dropQuestion()
	task.Task.ReleasedBy = nil
	l.step(Answered, by, task)
	l.settle(task, by)
}

// sendBack rejects a result. The task is then open to everyone, unless it is a step that has gone wrong too often.
func (r *Release) sendBack(l *Ledger, task *Record) {
	t := &task.Task
	caller := r.By.Actor()
	r.giveReason(l, task)
	l.posts[t.Result].Rejected = true
	t.ReleasedBy = nil

	var givesUp bool
	if r.Conflict {
		givesUp = task.countConflict()
	} else {
		l.changes.count(CountRejected, MemberKey(t.Holder), 1)
		givesUp = task.countFailure()
	}

	to := t.idleState()
	if givesUp {
		to = StateFailed
	}
	l.undoHold(task, EndedByRelease, to, Rejected, caller)
	l.notify(Released, caller, task, task.actor(), t.holder())
}

// retry opens a failed task again, with a clean record. Its result is not rejected, since it claimed no success.
func (l *Ledger) retry(task *Record, by Actor) {
	t := &task.Task
	t.Failures = nil
	t.Conflicts = 0
	t.ReleasedBy = nil
	l.undoHold(task, EndedByRelease, t.idleState(), Retried, by)
	l.notify(Released, by, task, task.actor(), t.holder())
}

// How often a step may go wrong before it is given up.
const (
	MaxFailures  = 3 // for each account
	MaxConflicts = 10
)

func (t *Task) failuresOf(member MemberID) int {
	count := 0
	for _, failed := range t.Failures {
		if failed == member {
			count++
		}
	}
	return count
}

// countFailure counts one for the latest holder of a step, and reports whether the step is given up. Another
// account's failures only bar that account.
func (r *Record) countFailure() (givesUp bool) {
	if r.Plan == 0 {
		return false
	}

	t := &r.Task
	t.Failures = append(slices.Clip(t.Failures), t.Holder)
	return t.Holder == r.Author && t.failuresOf(t.Holder) >= MaxFailures
}

func (r *Record) countConflict() (givesUp bool) {
	if r.Plan == 0 {
		return false
	}

	r.Task.Conflicts++
	return r.Task.Conflicts >= MaxConflicts
}
