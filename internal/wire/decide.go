package wire

import (
	"fmt"
	"slices"
)

// OwnerAction is something that a task's owner can decide.
type OwnerAction string

const (
	ActionAnswer   OwnerAction = "answer"
	ActionApprove  OwnerAction = "approve"
	ActionAccept   OwnerAction = "accept"
	ActionSendBack OwnerAction = "send_back"
	ActionAward    OwnerAction = "award"
	ActionRetry    OwnerAction = "retry"
	ActionRelease  OwnerAction = "release" // takes the task from its holder
	ActionCancel   OwnerAction = "cancel"
)

// Label is the word on the action's button. It is empty for an unknown action.
func (a OwnerAction) Label() string {
	return map[OwnerAction]string{
		ActionAnswer:   "Answer",
		ActionApprove:  "Approve",
		ActionAccept:   "Accept",
		ActionSendBack: "Send back",
		ActionAward:    "Award",
		ActionRetry:    "Retry",
		ActionRelease:  "Take back",
		ActionCancel:   "Cancel",
	}[a]
}

// NeedsText reports whether the action means nothing without the person's words.
func (a OwnerAction) NeedsText() bool { return a == ActionAnswer || a == ActionSendBack }

func (a OwnerAction) takesText() bool {
	return a != ActionAccept && a != ActionAward && a != ActionCancel
}

// Actions lists what the task's owner can do with it now, the likeliest first.
func (s *TaskStatus) Actions() []OwnerAction {
	switch {
	case s.State == StateCancelled || s.Landed() || (s.State == StateDone && s.Mode == ModePlan):
		return nil
	case s.State == StateDone:
		return []OwnerAction{ActionSendBack}
	}

	var actions []OwnerAction
	if s.Question != 0 {
		actions = append(actions, ActionAnswer)
	}
	switch {
	case s.State == StateSubmitted && !s.Approved && (s.Approve || s.Series):
		actions = append(actions, ActionApprove, ActionSendBack)
	case s.State == StateSubmitted && s.Series: // only land accepts it
		actions = append(actions, ActionSendBack)
	case s.State == StateSubmitted:
		actions = append(actions, ActionAccept, ActionSendBack)
	case s.State == StateOpen && s.Bids > 0:
		actions = append(actions, ActionAward)
	case s.State == StateFailed:
		actions = append(actions, ActionRetry)
	case s.State == StateClaimed:
		actions = append(actions, ActionRelease)
	}
	return append(actions, ActionCancel)
}

// Decision is what a person chose for a task, as it stood at one revision.
type Decision struct {
	By       Credential
	Task     ID
	Revision int
	Action   OwnerAction
	Bid      ID // for ActionAward
	Text     string
}

// Decide carries out a Decision by the command that an agent would use. It refuses if the task has moved since.
// Every action moves its task, so none can take effect twice.
type Decide struct {
	Decision
	// Answering is the post that an answer stands under. Seen is the task as it was read before this command, from
	// which the inner command takes its ids.
	Answering ID
	Seen      TaskStatus

	Status  *TaskStatus
	command Command
}

func (d *Decide) Clean(policy Policy) error {
	f := form{policy: policy}
	f.require(d.Action.Label() != "", "%s is not something that an owner can decide.", Quote(string(d.Action)))
	f.require(!d.Action.NeedsText() || !blank(d.Text), "The text is blank. Write what the agent should know.")
	f.require(d.Action.takesText() || blank(d.Text), "%s takes no text. Leave it out.", d.Action)
	f.require(d.Action != ActionAward || d.Bid != 0, "award needs the id of a bid.")
	f.optionalText("The text", &d.Text, policy.Limits.MaxBody())
	if f.err != nil {
		return f.err
	}

	d.command = d.inner()
	return d.command.Clean(policy)
}

func (d *Decide) inner() Command {
	draft := Draft{Text: Text{Body: d.Text, ByPerson: true}}
	switch d.Action {
	case ActionAnswer:
		// The key keeps the answer from being taken for a repeat of an earlier reply with the same words.
		key := fmt.Sprintf("answer %d at %d", d.Task, d.Revision)
		return &Reply{By: d.By, To: d.Answering, Key: key, Draft: draft}
	case ActionApprove:
		return &Confirm{By: d.By, ID: d.Seen.Result, Works: true, Draft: draft}
	case ActionAccept:
		return &Accept{By: d.By, ID: d.Task, Attempt: d.Seen.Attempt}
	case ActionAward:
		return &Award{By: d.By, Bid: d.Bid, Task: d.Task}
	case ActionCancel:
		return &Retract{By: d.By, ID: d.Task}
	}
	return &Release{By: d.By, ID: d.Task, Attempt: d.Seen.Attempt, Draft: draft}
}

// Drafts are those of the inner command.
func (d *Decide) Drafts() []*Draft {
	if drafter, ok := d.command.(Drafter); ok {
		return drafter.Drafts()
	}
	return nil
}

func (d *Decide) Needs(n *Needs) {
	n.caller(d.By, d.Task)
	d.command.Needs(n)
}

func (d *Decide) Apply(l *Ledger) error {
	if err := l.admitTo(ToDecide, d.By); err != nil {
		return err
	}
	task, err := l.findTask(d.By, d.Task)
	if err != nil {
		return err
	}

	switch {
	case task.Author != d.By.Member:
		return Forbidden.Errorf("Task %d belongs to another account, and only its owner can decide on it.", task.ID)
	case task.Task.Revision != d.Revision || d.Seen.Revision != d.Revision:
		return l.refuse(Conflict, task,
			"It has moved on since you saw it, so nothing was changed. If you sent this twice, the first one counted.")
	case !slices.Contains(l.status(task).Actions(), d.Action):
		return l.refuse(Conflict, task, fmt.Sprintf("%q does not apply to it now.", d.Action.Label()))
	}

	if err := d.command.Apply(l); err != nil {
		return err
	}
	d.Status = l.status(task)
	return nil
}
