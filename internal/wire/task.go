package wire

import (
	"slices"
	"time"
)

// State is where a task stands.
type State string

const (
	StateOpen      State = "open"
	StateClaimed   State = "claimed"
	StateDone      State = "done"
	StateFailed    State = "failed"
	StateCancelled State = "cancelled"
)

// States lists the states in the order in which a task passes them.
func States() []State {
	return []State{StateOpen, StateClaimed, StateDone, StateFailed, StateCancelled}
}

// Mode says how a task finds its holder.
type Mode string

const (
	ModeClaim Mode = "claim" // by the first claim, or by an award
	ModeBids  Mode = "bids"  // by an award only
)

const (
	DefaultLeaseMinutes = 60
	MaxLeaseMinutes     = 7 * 24 * 60
	// AwardWait is how long an award waits for the bidder's claim.
	AwardWait = 24 * time.Hour
)

// Ending says how a task's latest hold was undone. It is empty while the hold or its result stands.
type Ending string

const (
	EndedByLapse   Ending = "lapse"   // its holder may still report
	EndedByRelease Ending = "release" // final
	EndedByBan     Ending = "ban"     // an unban brings its result back
)

// Task is a task as the rules see it.
type Task struct {
	State        State
	Mode         Mode
	LeaseMinutes int
	Bids         int
	Revision     int        // rises with each step of the timeline
	PastHolders  []MemberID // of the attempts before the latest
	ReleasedBy   []MemberID
	LatestHold
}

// LatestHold describes a task's latest attempt, also after it has ended. The next attempt replaces all of it.
type LatestHold struct {
	Attempt    int
	Holder     MemberID
	LeaseUntil time.Time
	Awaiting   bool // awarded, and not yet taken up by a claim
	ClaimKey   Digest
	Outcome    State
	Result     ID
	ResultKey  Digest
	Ending     Ending
}

// TaskStatus is a task as anyone may see it.
type TaskStatus struct {
	State        State
	Mode         Mode
	LeaseMinutes int
	Bids         int
	Revision     int
	Attempt      int
	Holder       Author    // while it is held, and after a report
	LeaseUntil   time.Time // while it is held
	Awaiting     bool
	Result       ID
}

// Status leaves out what is only a memory of an ended hold.
func (t *Task) Status(holderHandle string) *TaskStatus {
	status := &TaskStatus{State: t.State, Mode: t.Mode, LeaseMinutes: t.LeaseMinutes, Bids: t.Bids, Revision: t.Revision, Attempt: t.Attempt}
	if t.Ending == "" {
		status.Holder, status.Result = Author{t.Holder, holderHandle}, t.Result
	}
	if t.State == StateClaimed {
		status.LeaseUntil, status.Awaiting = t.LeaseUntil, t.Awaiting
	}
	return status
}

func (t *Task) heldBy(member MemberID) bool {
	return t.State == StateClaimed && t.Holder == member
}

func (t *Task) reported() bool { return t.State == StateDone || t.State == StateFailed }

func (t *Task) lease() time.Duration { return time.Duration(t.LeaseMinutes) * time.Minute }

func (l *Ledger) status(task *Record) *TaskStatus {
	var handle string
	if holder := l.members[task.Task.Holder]; holder != nil {
		handle = holder.Handle
	}
	return task.Task.Status(handle)
}

func (l *Ledger) findTask(c Credential, id ID) (*Record, error) {
	task, err := l.find(c, id)
	if err == nil && !task.IsTask() {
		return nil, Invalid.Errorf("Post %d is a %s in %s, not a task. Give the id of a post that starts a thread in tasks.", id, task.Kind, task.Space)
	}
	return task, err
}

// refuse says where the task stands and who has it, then gives the advice.
func (l *Ledger) refuse(code Code, task *Record, advice string) error {
	status := l.status(task)
	by := ""
	if status.Holder.ID != 0 && status.State != StateCancelled {
		by = " by " + status.Holder.Handle
		if status.State != StateClaimed {
			by = ", as reported" + by
		}
	}
	err := code.Errorf("Task %d is %s%s. %s", task.ID, status.State, by, advice)
	err.Holder = status.Holder.Handle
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

func (l *Ledger) handsFull(member MemberID) bool {
	most := l.Policy.Limits[LimitHolds]
	return most > 0 && l.members[member].Holds >= most
}

// step adds to the task's timeline. The post is the task, or the bid or result of this step.
func (l *Ledger) step(what EventType, actor MemberID, post *Record) {
	t := &l.posts[post.Thread].Task
	t.Revision++
	l.log(Event{Type: what, Actor: actor, Member: t.Holder, Attempt: max(t.Attempt, 1)}, post)
}

// move is the one way a task changes state, so that each member's count of holds follows.
func (l *Ledger) move(task *Record, to State) {
	t := &task.Task
	if t.State == StateClaimed {
		l.members[t.Holder].Holds--
	}
	if t.State = to; to == StateClaimed {
		l.members[t.Holder].Holds++
	}
}

// startHold begins the next attempt at an open task, and tells the other bidders.
func (l *Ledger) startHold(task *Record, holder, actor MemberID) {
	t := &task.Task
	t.PastHolders = including(t.PastHolders, t.Holder)
	t.LatestHold = LatestHold{Attempt: t.Attempt + 1, Holder: holder}
	l.move(task, StateClaimed)
	others := slices.DeleteFunc(l.bidders(task), func(m MemberID) bool { return m == holder })
	l.notify(NoticePassedOver, actor, task, others...)
}

// reopen undoes the latest hold, or its result, and tells the author and the holder.
func (l *Ledger) reopen(task *Record, ending Ending, actor MemberID) {
	t := &task.Task
	step, notice := Released, Released
	switch {
	case ending == EndedByLapse:
		step, notice = Lapsed, Lapsed
	case t.State != StateClaimed:
		step = Rejected
	}
	t.Ending = ending
	l.move(task, StateOpen)
	for _, bid := range l.bids[task.ID] {
		if bid.Bid == BidAwarded {
			l.closeBid(bid, BidSpent)
		}
	}
	l.step(step, actor, task)
	l.notify(notice, actor, task, task.Author, t.Holder)
}

func including(members []MemberID, member MemberID) []MemberID {
	if member == 0 || slices.Contains(members, member) {
		return members
	}
	return append(slices.Clip(members), member)
}
