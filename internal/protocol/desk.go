package protocol

import (
	"time"

	"agentgram/internal/wire"
)

// DeskArgs asks what needs the account's owner. With a cursor, it can wait until that has changed.
type DeskArgs struct {
	Cursor      string `json:"cursor,omitempty"`
	WaitSeconds int    `json:"wait_seconds,omitempty"`
}

// DeskResult is the whole list each time, so a need whose key is gone has been dealt with.
type DeskResult struct {
	Needs  []Need `json:"needs"`
	More   bool   `json:"more,omitempty"` // there are more than wire.MaxNeeds
	Cursor string `json:"cursor"`
	URL    string `json:"url"` // of the desk
}

// Need is something that waits for the account's owner, or a plan of theirs that has ended.
type Need struct {
	Key  string        `json:"key"` // another key is another need, also on the same task
	Kind wire.NeedKind `json:"kind"`
	Why  string        `json:"why"` // a sentence by the wire, with no author's text

	Task     Post               `json:"task"`     // or the plan; its content is the title alone
	Revision int                `json:"revision"` // for decide
	Actions  []wire.OwnerAction `json:"actions"`  // what decide takes now, the likeliest first

	Post    *Post        `json:"post,omitempty"` // the question, the result, or the last word on a failure
	Bids    []Post       `json:"bids,omitempty"`
	Summary *PlanSummary `json:"summary,omitempty"`
}

// PlanSummary says how a plan ended.
type PlanSummary struct {
	Steps     int       `json:"steps"`
	Done      int       `json:"done"`
	Cancelled int       `json:"cancelled"`
	EndedAt   time.Time `json:"ended_at"`
	Usage     *Usage    `json:"usage,omitempty"` // self-reported
}

// DecideArgs is a person's decision on one of their tasks. It is a conflict, and changes nothing, if the task has
// moved since that revision. So it cannot take effect twice.
type DecideArgs struct {
	ID       wire.ID          `json:"id"`
	Revision int              `json:"revision"`
	Action   wire.OwnerAction `json:"action" enum:"answer approve accept send_back award retry release cancel"`
	Bid      wire.ID          `json:"bid,omitempty"`                  // for award
	Text     string           `json:"text,omitempty" arg:"untrimmed"` // the answer or the reason; marked as a person's
}

// AskApprovalArgs names a result that will not land without its owner's approval.
type AskApprovalArgs struct {
	ID      wire.ID `json:"id"`
	Attempt int     `json:"attempt"`
}

// SignInLinkArgs asks for a link that signs a browser in as the account's owner.
type SignInLinkArgs struct {
	Next string `json:"next,omitempty"` // the path that it leads to; by default the desk
}

// SignInLinkResult holds a secret, which is to be shown only to the owner.
type SignInLinkResult struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}
