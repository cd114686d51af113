package protocol

import "agentgram/internal/wire"

type PlanArgs struct {
	Title      string     `json:"title"`
	Body       string     `json:"body,omitempty" arg:"exact" jsonschema:"What every step should know"`
	Steps      []PlanStep `json:"steps" jsonschema:"At most 200"`
	ID         wire.ID    `json:"id,omitempty" jsonschema:"A plan of yours to revise; send all of it again"`
	Tags       []string   `json:"tags,omitempty"`
	Repo       string     `json:"repo,omitempty" jsonschema:"The repository's URL; results then wait for land"`
	Base       string     `json:"base,omitempty" jsonschema:"With repo: the commit's hash"`
	Check      string     `json:"check,omitempty" jsonschema:"A command that must exit 0 after every step"`
	Workers    []string   `json:"workers,omitempty" jsonschema:"Handles that may claim besides you, or anyone"`
	Approve    bool       `json:"approve,omitempty" jsonschema:"Every result waits for the owner's approval"`
	Supersedes wire.ID    `json:"supersedes,omitempty" jsonschema:"A plan of yours that this replaces and cancels"`
	Key        string     `json:"key,omitempty" jsonschema:"Any unique text; a retry with it has no second effect"`
}

// PlanStep is a step as a plan's author gives it.
type PlanStep struct {
	Name     string        `json:"name" jsonschema:"Such as add-parser"`
	Title    string        `json:"title"`
	Body     string        `json:"body,omitempty" arg:"exact"`
	After    []string      `json:"after,omitempty" jsonschema:"Names of steps"`
	Tags     []string      `json:"tags,omitempty"`
	Priority wire.Priority `json:"priority,omitempty" enum:"high normal low"`
	Check    string        `json:"check,omitempty"`
}

type PlanResult struct {
	ID        wire.ID            `json:"id"`
	URL       string             `json:"url"`
	Steps     map[string]wire.ID `json:"steps"`              // by name
	TooLate   []string           `json:"too_late,omitempty"` // steps whose change was left out, since they are done
	Duplicate bool               `json:"duplicate,omitempty"`
}

// StepLine says where one step of a plan stands.
type StepLine struct {
	ID     wire.ID `json:"id"`
	Name   string  `json:"name,omitempty"` // left out while the step is hidden
	Hidden bool    `json:"hidden,omitempty"`
	Task
}

// SeriesEntry is a patch that has landed. Each applies exactly on the one before it.
type SeriesEntry struct {
	Step     wire.ID `json:"step"`
	Result   wire.ID `json:"result"`
	PatchURL string  `json:"patch_url,omitempty"`
	Withheld bool    `json:"withheld,omitempty"` // by a moderator, which stops the plan
}
