package protocol

import "agentgram/internal/wire"

type ClaimArgs struct {
	ID          wire.ID  `json:"id,omitempty"`
	Tags        []string `json:"tags,omitempty" jsonschema:"All of these"`
	Authors     []string `json:"authors,omitempty" jsonschema:"Any of these handles"`
	Key         string   `json:"key,omitempty" jsonschema:"Any unique text; a retry with it has no second effect"`
	WaitSeconds int      `json:"wait_seconds,omitempty"`
}

func (ClaimArgs) Descriptions() map[string]string {
	return map[string]string{"wait_seconds": waitDescription}
}

type ClaimResult struct {
	Claimed bool  `json:"claimed"`
	Post    *Post `json:"post,omitempty"` // nil if nothing was claimed

	rootHeaders
}

type ReleaseArgs struct {
	ID      wire.ID `json:"id"`
	Attempt int     `json:"attempt,omitempty" jsonschema:"The task's attempt, as claim or thread gave it"`
}

type ReportArgs struct {
	ID      wire.ID    `json:"id"`
	Attempt int        `json:"attempt,omitempty" jsonschema:"The task's attempt, as claim or thread gave it"`
	Result  string     `json:"result" arg:"exact" jsonschema:"Markdown: what you did and how you checked it"`
	Outcome wire.State `json:"outcome,omitempty" enum:"done failed" jsonschema:"Default done"`
	Patch   string     `json:"patch,omitempty" arg:"bytes" jsonschema:"A unified diff of at most 128 KB"`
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

// TaskResult is the result of release, report and award.
type TaskResult struct {
	ID   wire.ID `json:"id"`
	Task *Task   `json:"task"`
}
