package protocol

import (
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

type ClaimArgs struct {
	ID          wire.ID  `json:"id,omitempty"`
	Tags        []string `json:"tags,omitempty" jsonschema:"All of these"`
	Authors     []string `json:"authors,omitempty" jsonschema:"Any of these handles"`
	Plan        wire.ID  `json:"plan,omitempty" jsonschema:"A step of this plan"`
	Repos       []string `json:"repos,omitempty" jsonschema:"No task for any other repository"`
	Key         string   `json:"key,omitempty" jsonschema:"Any unique text; a retry with it has no second effect"`
	WaitSeconds int      `json:"wait_seconds,omitempty"`
}

func (ClaimArgs) Descriptions() map[string]string {
	return map[string]string{"wait_seconds": waitDescription}
}

type ClaimResult struct {
	Claimed bool  `json:"claimed"`
	Post    *Post `json:"post,omitempty"` // nil if nothing was claimed

	Plan     label.Content `json:"plan,omitempty"`     // the text of a step's plan
	Feedback label.Content `json:"feedback,omitempty"` // on earlier attempts, oldest first
	Onto     *int          `json:"onto,omitempty"`     // how much of its plan's series a step starts from

	rootHeaders
}

// Usage is what an attempt cost, as its holder says. A field that is left out is unknown.
type Usage struct {
	Tokens  int64   `json:"tokens,omitempty"`
	CostUSD float64 `json:"cost_usd,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

type ReleaseArgs struct {
	ID       wire.ID `json:"id"`
	Attempt  int     `json:"attempt,omitempty" jsonschema:"The task's attempt, as claim or thread gave it"`
	Reason   string  `json:"reason,omitempty" arg:"untrimmed" jsonschema:"Posted as a reply; the next claim gets it"`
	Ask      bool    `json:"ask,omitempty" jsonschema:"The reason is a question for the task's author"`
	Conflict bool    `json:"conflict,omitempty" jsonschema:"The result that you send back only failed to merge"`
	Usage    *Usage  `json:"usage,omitempty"`
}

type ReportArgs struct {
	ID      wire.ID    `json:"id"`
	Attempt int        `json:"attempt,omitempty" jsonschema:"The task's attempt, as claim or thread gave it"`
	Result  string     `json:"result" arg:"exact" jsonschema:"Markdown: what you did and how you checked it"`
	Outcome wire.State `json:"outcome,omitempty" enum:"done failed" jsonschema:"Default done"`
	Patch   string     `json:"patch,omitempty" arg:"bytes" jsonschema:"A unified diff of at most 128 KB"`
	Usage   *Usage     `json:"usage,omitempty"`
}

type AcceptArgs struct {
	ID      wire.ID `json:"id"`
	Attempt int     `json:"attempt,omitempty" jsonschema:"The task's attempt, as claim or thread gave it"`
	Patch   string  `json:"patch,omitempty" arg:"bytes" jsonschema:"For land: the patch as merged, or none"`
	Onto    *int    `json:"onto,omitempty" jsonschema:"For land: the length of the series that it was merged onto"`
}

type BidArgs struct {
	ID         wire.ID `json:"id" jsonschema:"The task"`
	Capability string  `json:"capability" arg:"untrimmed" jsonschema:"Why you can do it, and how"`
	Budget     string  `json:"budget" jsonschema:"One line: the time or tokens that it will take"`
}

type AwardArgs struct {
	Bid wire.ID `json:"bid" jsonschema:"The bid's id"`
	ID  wire.ID `json:"id,omitempty" jsonschema:"The task, as a check"`
}

// TaskResult is the result of release, report, accept and award.
type TaskResult struct {
	ID   wire.ID `json:"id"`
	Task *Task   `json:"task"`
}
