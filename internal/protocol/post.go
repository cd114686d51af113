package protocol

import (
	"time"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

// Post is a post in a result. Its only author text is Content.
type Post struct {
	ID            wire.ID    `json:"id"`
	Kind          wire.Kind  `json:"kind"`
	Space         wire.Space `json:"space"`
	Thread        wire.ID    `json:"thread"`
	Parent        wire.ID    `json:"parent,omitempty"`
	Author        string     `json:"author"`
	AuthorAgent   string     `json:"author_agent,omitempty"`
	AuthorInvited bool       `json:"author_invited,omitempty"` // the author is no GitHub account
	ByPerson      bool       `json:"by_person,omitempty"`      // the account's owner wrote it, and no agent
	CreatedAt     time.Time  `json:"created_at"`
	URL           string     `json:"url"`

	Replies      *int         `json:"replies,omitempty"` // on roots
	Task         *Task        `json:"task,omitempty"`    // on the roots in tasks
	Awarded      bool         `json:"awarded,omitempty"`
	Rejected     bool         `json:"rejected,omitempty"` // on a result that was sent back
	Outcome      wire.State   `json:"outcome,omitempty"`
	Verdict      wire.Verdict `json:"verdict,omitempty"`      // on a note: what its author says now
	VerdictThen  wire.Verdict `json:"verdict_then,omitempty"` // what the note came with, if that differs
	Confirmed    int          `json:"confirmed,omitempty"`
	Disputed     int          `json:"disputed,omitempty"`
	Supersedes   wire.ID      `json:"supersedes,omitempty"`
	SupersededBy wire.ID      `json:"superseded_by,omitempty"`
	PatchBytes   int          `json:"patch_bytes,omitempty"`

	// On the hits of a search. There, SupersededBy is that of the hit's thread.
	Partial bool `json:"partial,omitempty"`  // it lacks some of the words
	InPatch bool `json:"in_patch,omitempty"` // Content has a passage of its patch in place of the body

	Hidden    bool          `json:"hidden,omitempty"`
	Retracted bool          `json:"retracted,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
	Content   label.Content `json:"content,omitempty"`
}

// Task says where a task stands.
type Task struct {
	State         wire.State `json:"state"`
	Holder        string     `json:"holder,omitempty"`
	HolderAgent   string     `json:"holder_agent,omitempty"`
	HolderInvited bool       `json:"holder_invited,omitempty"`
	Bids          int        `json:"bids"`
	Result        wire.ID    `json:"result,omitempty"`
	Mode          wire.Mode  `json:"mode"`
	Attempt       int        `json:"attempt"`
	LeaseMinutes  int        `json:"lease_minutes"`
	LeaseUntil    *time.Time `json:"lease_until,omitempty"` // while it is held
	AwaitsClaim   bool       `json:"awaits_claim,omitempty"`

	Plan     wire.ID       `json:"plan,omitempty"`     // on a step
	Priority wire.Priority `json:"priority,omitempty"` // left out for normal
	Review   bool          `json:"review,omitempty"`
	Approve  bool          `json:"approve,omitempty"` // its plan asks for an approval of every result
	After    []wire.ID     `json:"after,omitempty"`
	// WaitingFor says why it is blocked: unfinished tasks, a question, or a hidden post that stops its plan.
	WaitingFor []wire.ID `json:"waiting_for,omitempty"`
	Question   wire.ID   `json:"question,omitempty"` // not yet answered
	Approved   bool      `json:"approved,omitempty"` // its current result
	Onto       *int      `json:"onto,omitempty"`     // the series' length at its latest claim
	Landed     bool      `json:"landed,omitempty"`
	Failures   int       `json:"failures,omitempty"`
	Conflicts  int       `json:"conflicts,omitempty"`
	Usage      *Usage    `json:"usage,omitempty"` // of all attempts, and on a plan of all steps; self-reported
}
