package wire

import "slices"

// Workflow is what a task has beyond being claimed and reported: its place in a graph and a plan, its review and
// its feedback. It is all zero for a plain task. It is stored as JSON, so its tags are part of the database's format.
//
// Close finds changes by comparing with a shallow copy, so a list here is replaced and never changed in place.
type Workflow struct {
	Priority Priority `json:"priority,omitempty"`
	Review   bool     `json:"review,omitempty"`
	Repo     Digest   `json:"repo,omitempty"`

	After      []ID `json:"after,omitempty"`
	Waiting    []ID `json:"waiting,omitempty"` // those of After that are not done
	Dependents []ID `json:"dependents,omitempty"`

	Question ID    `json:"question,omitempty"` // by the latest holder, not yet answered
	Blocking bool  `json:"blocking,omitempty"` // the question is from the author's own account
	Feedback []ID  `json:"feedback,omitempty"` // posts for the next holder to read, oldest first
	Usage    Usage `json:"usage"`

	// Of the latest attempt.
	Approved bool `json:"approved,omitempty"`
	Accepted bool `json:"accepted,omitempty"`
	Onto     int  `json:"onto,omitempty"`

	ApprovalAsked ID `json:"approval_asked,omitempty"` // the result that land holds back for its owner

	// The terms of a plan, of which each of its steps has a copy.
	PlanTerms

	// On a step. A plan has a Definition too, of its text.
	Name       Digest     `json:"name,omitempty"`
	Definition Digest     `json:"definition,omitempty"` // of all that its author gave
	Failures   []MemberID `json:"failures,omitempty"`   // the account of each
	Conflicts  int        `json:"conflicts,omitempty"`

	// On a plan.
	Steps        []ID `json:"steps,omitempty"`
	Unfinished   int  `json:"unfinished,omitempty"` // steps that are neither done nor cancelled
	SeriesLength int  `json:"series_length,omitempty"`
	RevisedText  ID   `json:"revised_text,omitempty"` // the reply that replaces its text
	Progress     int  `json:"progress,omitempty"`     // rises whenever a step moves
}

// PlanTerms hold for every step of a plan.
type PlanTerms struct {
	Base    Digest   `json:"base,omitempty"`    // set if the plan has a repository, and so a series
	Workers []string `json:"workers,omitempty"` // who may claim besides the author: handles, or Anyone
	Approve bool     `json:"approve,omitempty"`
	Stopped []ID     `json:"stopped,omitempty"` // the hidden posts that stop the plan
}

// Anyone, among a plan's workers, lets every member claim its steps.
const Anyone = "anyone"

func (p PlanTerms) hasSeries() bool { return p.Base != 0 }

// waitingFor lists what keeps the task from being open.
func (w *Workflow) waitingFor() []ID {
	posts := slices.Concat(w.Stopped, w.Waiting)
	if w.Blocking {
		posts = append(posts, w.Question)
	}
	return posts
}

// maxFeedback bounds the posts that a claim carries.
const maxFeedback = 5

func (w *Workflow) addFeedback(post ID) {
	kept := w.Feedback[max(0, len(w.Feedback)-maxFeedback+1):]
	w.Feedback = with(kept, post)
}

func (w *Workflow) dropQuestion() {
	w.Question = 0
	w.Blocking = false
}

// with returns a list that has the item, and leaves the given one as it is.
func with[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// without returns a list that lacks the item, and leaves the given one as it is.
func without[T comparable](list []T, unwanted T) []T {
	var rest []T
	for _, item := range list {
		if item != unwanted {
			rest = append(rest, item)
		}
	}
	return rest
}
