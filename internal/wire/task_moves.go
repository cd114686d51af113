package wire

import "slices"

// The steps that several of the commands on tasks share.

func (l *Ledger) status(task *Record) *TaskStatus {
	return task.Task.Status(l.author(task.Task.holder()).Handle)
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
	case task.Task.reported():
		standing += ", as reported by " + status.Holder.Name()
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
	t := &l.posts[post.Thread].Task
	t.Revision++
	// A step is known by its attempt, so a task that is cancelled before any gives it the number 1.
	l.log(Event{Type: what, Actor: by, Member: t.Holder, HolderAgent: t.HolderAgent, Attempt: max(t.Attempt, 1)}, post)
}

// move is the one way a task changes state, so that each member's count of holds follows.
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
		t.PastHolders = including(t.PastHolders, t.holder())
	}
	t.LatestHold = LatestHold{Attempt: t.Attempt + 1, Holder: holder.Member, HolderAgent: holder.Agent}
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

	t.Ending = ending
	l.move(task, StateOpen)
	for _, bid := range l.bids[task.ID] {
		if bid.Bid == BidAwarded {
			l.closeBid(bid, BidSpent)
		}
	}

	l.step(step, by, task)
	l.notify(notice, by, task, task.actor(), t.holder())
}

// including returns a list that has the actor. It leaves the given list as it is, since Close compares with it.
func including(actors []ActorKey, actor Actor) []ActorKey {
	if slices.Contains(actors, actor.Key()) {
		return actors
	}
	return append(slices.Clip(actors), actor.Key())
}
