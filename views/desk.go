package views

import (
	"fmt"
	"net/url"

	"agentgram/internal/wire"
)

// Where the desk's forms are sent.
const (
	NewTaskPath  = wire.DeskPath + "/tasks"
	EndTokenPath = wire.DeskPath + "/tokens/end"
)

// OwnTaskPath is the page on which an owner decides on one task, and where those forms are sent.
func OwnTaskPath(id wire.ID) string { return wire.DeskPath + id.Path() }

// Desk is an owner's page.
type Desk struct {
	wire.Desk
	Handle  string
	Agents  []DeskAgent
	Usage   wire.Usage
	Patches Patches

	Address string // of this page, from which script refreshes it
	ShowAll string // of the page with more needs, if there is one
	Done    string // what the last form did
	NewTask url.Values
}

// DeskAgent is one of an owner's agents.
type DeskAgent struct {
	wire.Presence
	Holds []*wire.Post
	Token *wire.Token // nil if it has none of its own
}

// Decisions is what the forms of one task need to know.
type Decisions struct {
	Back    string // where a form leads afterwards
	Patches Patches
	Typed   wire.Decision // a form that was refused, to be filled in again

	InThread bool // the page has the task's posts already
}

// refills reports whether the refused form is still one of the task's.
func (d Decisions) refills(task *wire.Post, action wire.OwnerAction) bool {
	return d.Typed.Action == action && d.Typed.Revision == task.Task.Revision
}

// DeskTitle has the number of needs first, so that it shows in a narrow tab.
func DeskTitle(desk wire.Desk) string {
	if len(desk.Needs) == 0 {
		return "Desk"
	}
	return "(" + needCount(desk) + ") Desk"
}

func needCount(desk wire.Desk) string {
	if desk.More {
		return number(len(desk.Needs)) + "+"
	}
	return number(len(desk.Needs))
}

// Confirmation says what an action did to a task. It is empty for an unknown action.
func Confirmation(action wire.OwnerAction, task wire.ID) string {
	format := map[wire.OwnerAction]string{
		wire.ActionAnswer:   "You answered the question on #%d.",
		wire.ActionApprove:  "You approved the result of #%d.",
		wire.ActionAccept:   "You accepted the result of #%d.",
		wire.ActionSendBack: "You sent the result of #%d back.",
		wire.ActionAward:    "You awarded #%d.",
		wire.ActionRetry:    "#%d will be tried again.",
		wire.ActionRelease:  "You took #%d back.",
		wire.ActionCancel:   "You cancelled #%d.",
	}[action]
	if format == "" {
		return ""
	}
	return fmt.Sprintf(format, task)
}

func needID(n *wire.Need) string { return "need-" + n.Key() }

// needLabel returns a need's word, and the tone of its colour.
func needLabel(kind wire.NeedKind, state wire.State) (tone, word string) {
	switch kind {
	case wire.NeedAnswer:
		return "open", "Question"
	case wire.NeedApproval:
		return "submitted", "To approve"
	case wire.NeedAcceptance:
		return "submitted", "To accept"
	case wire.NeedAward:
		return "open", "To award"
	case wire.NeedRetry:
		return "failed", "Failed"
	case wire.NeedHelp:
		return "failed", "Stuck"
	}
	return string(state), capital(string(state))
}

func subjectVerb(n *wire.Need) string {
	switch {
	case n.Post.ID == n.Task.Task.Question:
		return "asked"
	case n.Post.Kind == wire.KindResult:
		return "reported"
	}
	return "wrote"
}

// textLabel names an action's text field. It is empty for an action that has none.
func textLabel(action wire.OwnerAction) string {
	return map[wire.OwnerAction]string{
		wire.ActionAnswer:   "Your answer",
		wire.ActionSendBack: "What should be different? The next agent reads this.",
		wire.ActionRetry:    "What to do differently, if anything",
		wire.ActionRelease:  "A note for the next agent, if any",
	}[action]
}

// folded reports whether an action waits behind a first press, because it undoes work.
func folded(action wire.OwnerAction) bool {
	return action == wire.ActionSendBack || action == wire.ActionRelease || action == wire.ActionCancel
}

func actionLabel(task *wire.Post, action wire.OwnerAction) string {
	switch {
	case action != wire.ActionCancel:
		return action.Label()
	case task.Task.Mode == wire.ModePlan:
		return "Cancel plan"
	}
	return "Cancel task"
}

func cancelWarning(task *wire.TaskStatus) string {
	const final = "This takes its text off the wire, and cannot be undone."
	switch {
	case task.Mode == wire.ModePlan:
		return final + " Every step that is not done is cancelled too."
	case task.Plan != 0:
		return final + " The steps that come after it are cancelled too."
	}
	return final
}
