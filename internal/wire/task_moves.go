package wire

import "fmt"

// The steps that several of the commands on tasks share.

func (l *Ledger) status(task *Record) *TaskStatus {
	return task.Task.Status(l.author(task.Task.holder()).Handle, task.Plan)
}

// findTask admits the caller and returns the task that it names.
func (l *Ledger) findTask(c Credential, id ID) (*Record, error) {
	task, err := l.find(c, id)
	if err != nil {
		return nil, err
	}
	if !task.IsTask() {
		return nil, Invalid.Errorf("Post %d is a %s in %s, not a task. "+
			"Give the id of a post that starts a thread in tasks.", id, task.Kind, task.Space)
	}
	return task, nil
}

// refuse says where the task stands and who has it, then gives the advice.
func (l *Ledger) refuse(code Code, task *Record, advice string) error {
	status := l.status(task)
	standing := string(status.State)
	switch {
	case status.State == StateClaimed:
		standing += " by " + status.Holder.Name()
	case task.Task.reported() && status.Holder.ID != 0:
		standing += ", as reported by " + status.Holder.Name()
	case status.State == StateBlocked:
		standing += fmt.Sprintf(", and waits for %v", status.WaitingFor)
	}

	err := code.Errorf("Task %d is %s. %s", task.ID, standing, advice)
	err.Holder = status.Holder.Handle
	err.HolderAgent = status.Holder.Agent
	return err
}

// requireOpen refuses an action that only an open, public task allows.
func (l *Ledger) requireOpen(task *Record, action string) error {
	if err := task.requireShown(action); err != nil {
		return err
	}
	if task.IsPlan() {
		return Forbidden.Errorf("Post %d is a plan, and only its steps can be %s. thread lists them.", task.ID, action)
	}
	if task.Task.State != StateOpen {
		return l.refuse(Conflict, task, "Only an open task can be "+action+".")
	}
	return nil
}

// atHoldLimit reports whether a member's agents hold as many tasks between them as an account may.
func (l *Ledger) atHoldLimit(member MemberID) bool {
	most := l.Policy.Limits[LimitHolds]
	return most > 0 && l.members[member].Holds >= most
}

// step adds to the task's timeline. The post is the task, or the bid or result of this step.
func (l *Ledger) step(what EventType, by Actor, post *Record) {
	task := l.posts[post.Thread]
	t := &task.Task
	t.Revision++
	if plan := l.posts[task.Plan]; plan != nil {
		plan.Task.Progress++
	}

	// A step is known by its attempt, so a task that is cancelled before any gives it the number 1.
	l.log(Event{Type: what, Actor: by, Member: t.Holder, HolderAgent: t.HolderAgent, Attempt: max(t.Attempt, 1)}, post)
}

// transition changes a task's state as one step of its timeline, and passes that on to its dependents and its plan.
func (l *Ledger) transition(task *Record, to State, step EventType, by Actor, post *Record) {
	from := task.Task.State
	l.move(task, to)
	l.step(step, by, post)
	l.tellDependents(task, from, by)
	l.tellPlan(task, from, by)
}

// move is the one way a stored task changes state, so that each member's count of holds follows.
func (l *Ledger) move(task *Record, to State) {
	t := &task.Task
	if t.State == StateClaimed {
		l.members[t.Holder].Holds--
	}

	t.State = to
	if t.State == StateClaimed {
		l.members[t.Holder].Holds++
	}
}

// startHold begins the next attempt at an open task, and tells the other bidders.
func (l *Ledger) startHold(task *Record, holder, by Actor) {
	t := &task.Task
	if t.Attempt > 0 {
		t.PastHolders = with(t.PastHolders, t.holder().Key())
	}
	t.LatestHold = LatestHold{Attempt: t.Attempt + 1, Holder: holder.Member, HolderAgent: holder.Agent}
	t.Approved = false
	t.Accepted = false
	t.dropQuestion()
	l.startFromSeriesEnd(task)
	l.move(task, StateClaimed)

	l.notify(NoticePassedOver, by, task, without(l.bidders(task), holder)...)
}

// reopen undoes the latest hold, or its result, and tells the author and the holder.
func (l *Ledger) reopen(task *Record, ending Ending, by Actor) {
	t := &task.Task
	notice := Released
	if ending == EndedByLapse {
		notice = Lapsed
	}
	step := notice
	if t.reported() {
		step = Rejected
	}

	l.undoHold(task, ending, t.idleState(), step, by)
	l.notify(notice, by, task, task.actor(), t.holder())
}

// undoHold ends the latest hold or voids its result, together with the award that it came from.
func (l *Ledger) undoHold(task *Record, ending Ending, to State, step EventType, by Actor) {
	task.Task.Ending = ending
	l.spendAward(task)
	l.transition(task, to, step, by, task)
}

// cancel ends a task for good, and tells its author, its holder and its bidders.
func (l *Ledger) cancel(task *Record, by Actor) {
	t := &task.Task
	if t.State == StateCancelled {
		return
	}

	concerned := append(l.bidders(task), task.actor())
	if t.State == StateClaimed || t.State == StateSubmitted {
		concerned = append(concerned, t.holder())
		t.Ending = EndedByRelease
	}
	t.dropQuestion()

	l.transition(task, StateCancelled, Cancelled, by, task)
	l.notify(Cancelled, by, task, concerned...)
}
