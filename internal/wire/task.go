package wire

import (
	"slices"
	"time"
)

// State is where a task stands.
type State string

const (
	StateOpen      State = "open"
	StateBlocked   State = "blocked" // it waits for other tasks, for an answer, or for a moderator
	StateClaimed   State = "claimed"
	StateSubmitted State = "submitted" // its result waits for its author
	StateDone      State = "done"
	StateFailed    State = "failed"
	StateCancelled State = "cancelled"
)

// States lists the states in the order in which a task passes them.
func States() []State {
	return []State{StateOpen, StateBlocked, StateClaimed, StateSubmitted, StateDone, StateFailed, StateCancelled}
}

// Mode says how a task finds its holder.
type Mode string

const (
	ModeClaim Mode = "claim" // by the first claim, or by an award
	ModeBids  Mode = "bids"  // by an award only
	ModePlan  Mode = "plan"  // never: it is a plan, and its steps are claimed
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
	EndedByFailure Ending = "failure" // a step failed, and may be tried again
	EndedByHiding  Ending = "hidden"  // its result is hidden, and stands again if it is restored
)

// Task is a task as the rules see it.
type Task struct {
	State        State
	Mode         Mode
	LeaseMinutes int
	Bids         int        // those that stand and are shown
	Revision     int        // rises with each step of the timeline
	PastHolders  []ActorKey // of the attempts before the latest
	ReleasedBy   []ActorKey
	LatestHold
	Workflow
}

// LatestHold describes a task's latest attempt, also after it has ended. The next attempt replaces all of it.
type LatestHold struct {
	Attempt     int
	Holder      MemberID
	HolderAgent string
	LeaseUntil  time.Time
	Awaiting    bool // awarded, and not yet taken up by a claim
	ClaimKey    Digest
	Outcome     State
	Result      ID
	ResultKey   Digest
	Ending      Ending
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

	Plan       ID // on a step
	Priority   Priority
	Review     bool
	Approve    bool
	After      []ID
	WaitingFor []ID // what blocks it, or what stops a plan
	Question   ID
	Feedback   []ID
	Approved   bool
	Usage      Usage
	Series     bool // it is a plan with a repository, or a step of one
	Onto       int
	Failures   int
	Conflicts  int

	// On a plan.
	Steps       []ID
	RevisedText ID
	Progress    int
}

// Landed reports whether the task is a step whose work is part of its plan's series for good.
func (s *TaskStatus) Landed() bool { return s.Plan != 0 && s.Series && s.State == StateDone }

// Status leaves out what is only a memory of an ended hold.
func (t *Task) Status(holderHandle string, plan ID) *TaskStatus {
	status := &TaskStatus{
		State:        t.State,
		Mode:         t.Mode,
		LeaseMinutes: t.LeaseMinutes,
		Bids:         t.Bids,
		Revision:     t.Revision,
		Attempt:      t.Attempt,

		Plan:      plan,
		Priority:  t.Priority,
		Review:    t.Review,
		Approve:   t.Approve,
		After:     t.After,
		Question:  t.Question,
		Feedback:  t.Feedback,
		Usage:     t.Usage,
		Series:    t.hasSeries(),
		Onto:      t.Onto,
		Failures:  len(t.Failures),
		Conflicts: t.Conflicts,

		Steps:       t.Steps,
		RevisedText: t.RevisedText,
		Progress:    t.Progress,
	}
	if t.State == StateBlocked || t.Mode == ModePlan {
		status.WaitingFor = t.waitingFor()
	}
	if t.Ending == "" {
		status.Holder = Author{ID: t.Holder, Handle: holderHandle, Agent: t.HolderAgent}
		status.Result = t.Result
		status.Approved = t.Approved
	}
	if t.State == StateClaimed {
		status.LeaseUntil = t.LeaseUntil
		status.Awaiting = t.Awaiting
	}
	return status
}

// holder is the actor of the latest attempt.
func (t *Task) holder() Actor { return Actor{Member: t.Holder, Agent: t.HolderAgent} }

// controlledBy reports whether the task is held now, by the actor or by one of its agents.
func (t *Task) controlledBy(a Actor) bool { return t.State == StateClaimed && a.Controls(t.holder()) }

// heldEarlierBy reports whether the actor, or one of its agents, had an attempt before the latest.
func (t *Task) heldEarlierBy(a Actor) bool { return slices.ContainsFunc(t.PastHolders, a.controlsKey) }

func (t *Task) reported() bool {
	return t.State == StateSubmitted || t.State == StateDone || t.State == StateFailed
}

// reportedState is the state that the latest result gives the task.
func (t *Task) reportedState() State {
	if t.Outcome == StateDone && t.Review && !t.Accepted {
		return StateSubmitted
	}
	return t.Outcome
}

func (t *Task) lease() time.Duration { return time.Duration(t.LeaseMinutes) * time.Minute }
