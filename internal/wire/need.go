package wire

import (
	"fmt"
	"time"
)

// NeedKind says what a task needs of its owner.
type NeedKind string

const (
	NeedAnswer     NeedKind = "question"
	NeedApproval   NeedKind = "approve"
	NeedAcceptance NeedKind = "accept"
	NeedAward      NeedKind = "bids"
	NeedRetry      NeedKind = "failed"
	NeedHelp       NeedKind = "stuck"
	PlanEnded      NeedKind = "ended" // only news
)

const (
	// MaxNeeds bounds one look at the desk.
	MaxNeeds = 200
	// EndedPlansStay is how long the desk shows a plan that is done.
	EndedPlansStay = 3 * 24 * time.Hour
)

// Need is the one rule for what a task needs of its owner, or "". It is stored with the task. Being stuck is not
// part of it, since time alone can bring that about.
func (r *Record) Need() NeedKind {
	t := &r.Task
	switch {
	case t.Question != 0:
		return NeedAnswer
	case t.State == StateSubmitted && r.awaitsApproval():
		return NeedApproval
	case t.State == StateSubmitted && !t.hasSeries():
		return NeedAcceptance
	case t.State == StateOpen && t.Bids > 0:
		return NeedAward
	case t.State == StateFailed:
		return NeedRetry
	}
	return ""
}

func (r *Record) awaitsApproval() bool {
	t := &r.Task
	heldByLand := t.hasSeries() && (t.Holder != r.Author || t.ApprovalAsked == t.Result)
	return !t.Approved && (t.Approve || heldByLand)
}

// Need is a task as its owner's desk shows it.
type Need struct {
	Kind NeedKind // empty for a task that its owner only looks at
	Task *Post
	Post *Post   // the question, the result, or the last word on a failure; nil if there is none
	Bids []*Post // those that can be awarded

	Stuck     StuckReason // for NeedHelp
	StuckMore bool        // other steps of its plan are stuck for the same reason
	Progress  PlanProgress
}

// PlanProgress counts a plan's steps.
type PlanProgress struct {
	Steps   int
	ByState map[State]int
	MovedAt time.Time // when the plan itself last changed, which is its end if it is done
}

// IsFinished reports whether every step is done or cancelled.
func (p PlanProgress) IsFinished() bool {
	return p.ByState[StateDone]+p.ByState[StateCancelled] == p.Steps
}

// Key is the same for as long as the need is, and never comes back.
func (n *Need) Key() string {
	key := fmt.Sprintf("%s-%d-%d", n.Kind, n.Task.ID, n.Task.Task.Revision)
	if n.Stuck != "" {
		key += "-" + string(n.Stuck)
	}
	if n.Kind == NeedAward && len(n.Bids) > 0 {
		key += fmt.Sprintf("-%d-%d", n.Task.Task.Bids, n.Bids[len(n.Bids)-1].ID)
	}
	return key
}

// Subject returns the id of the post that a task's owner should read before deciding, or zero.
func (s *TaskStatus) Subject() ID {
	switch {
	case s.Question != 0:
		return s.Question
	case s.State == StateFailed && len(s.Feedback) > 0:
		return s.Feedback[len(s.Feedback)-1]
	}
	return s.Result
}

// Why says in the wire's own words why the owner is needed.
func (n *Need) Why() string {
	task := n.Task.Task
	switch n.Kind {
	case NeedAnswer:
		if task.State == StateBlocked {
			return "The work waits for your answer."
		}
		return "Its next holder gets your answer."
	case NeedApproval:
		return n.whyApprove()
	case NeedAcceptance:
		return "It is done once you accept the result."
	case NeedAward:
		return "The bidder that you choose becomes its holder."
	case NeedRetry:
		return "It is not tried again unless you say so."
	case NeedHelp:
		return n.whyStuck()
	case PlanEnded:
		return fmt.Sprintf("The plan is finished, with %d of %d steps done.",
			n.Progress.ByState[StateDone], n.Progress.Steps)
	}
	return ""
}

func (n *Need) whyApprove() string {
	task := n.Task.Task
	switch {
	case task.Series && task.Holder.ID != n.Task.Author.ID:
		return "It is by another account, so it needs your approval before it runs on your machine or lands."
	case task.Approve:
		return "Its plan asks you to approve every result."
	}
	return "It changes what agents or CI obey, so it does not land until you approve it."
}

func (n *Need) whyStuck() string {
	why := n.Stuck.Sentence()
	if n.StuckMore {
		why += " The same goes for other steps of its plan."
	}

	switch n.Stuck {
	case StuckOnReview:
		why += " See that agentgram run or land is running."
	case StuckOnWorker, StuckOnLapse:
		why += " See that agentgram run or work is running."
	}
	return why
}

// Desk is what needs an account's owner.
type Desk struct {
	Needs   []*Need // oldest task first, and the stuck ones last
	More    bool
	Running []*Need // plans, newest first
	Ended   []*Need
}
