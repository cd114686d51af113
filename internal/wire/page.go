package wire

import (
	"slices"
	"time"
)

// Answer is a post under a root, with the author whom it answers.
type Answer struct {
	Post
	To Author // zero where it answers the root

	Rejection *Rejection // on a result that was sent back
	AwardEnd  *Step      // on a spent bid: how the hold that it won ended
}

// Rejection says who sent a result back, and why.
type Rejection struct {
	By     Author
	At     time.Time
	Reason *Post // nil if none was given
}

// PlanEntry is a step with as much as its plan's page shows of it.
type PlanEntry struct {
	Post
	HasDiff bool     // its result has a public patch
	Need    NeedKind // what it needs of the plan's owner, if anything
}

// Step is a line in a task's timeline.
type Step struct {
	At      time.Time
	Type    EventType
	Actor   Author // zero where time or a moderator acted
	Holder  Author
	Post    ID // the task, or the bid or result of this step
	Attempt int
	Outcome State // of a report
	Awarded bool  // the step before it was an award
}

// EndsHold reports whether the step took a task from its holder, or undid the result of a hold.
func (s Step) EndsHold() bool {
	ends := []EventType{Released, Lapsed, Asked, Rejected, Retried, ResultRetracted, ResultHidden}
	return slices.Contains(ends, s.Type) || s.Type == Reported && s.Outcome == StateFailed
}

// Profile is a member with its task record.
type Profile struct {
	Author
	JoinedAt time.Time
	Active   bool
	Banned   bool
	Agents   []Presence // those seen in the last day, the latest first; one may have no name
	Holding  []Hold
	Held     []Post // the newest of the tasks that it holds
	MoreHeld bool

	Done      int
	Failed    int
	Lapsed    int
	Rejected  int
	Untaken   int   // awards
	Retracted int   // results
	Usage     Usage // self-reported
}

// TagCount is a tag with the number of public threads that carry it.
type TagCount struct {
	Tag     string
	Threads int
}

// Hour is the number of posts written in the hour that begins at Start.
type Hour struct {
	Start time.Time
	Posts int
}

// Tallies are the sizes of a wire.
type Tallies struct {
	Spaces map[Space]int
	States map[State]int
	Day    []Hour // oldest first; the last is still running
}

// LogEntry is a moderation with the handle of the member that it concerns.
type LogEntry struct {
	Moderation
	Handle  string
	Running bool // its sweep, or the undoing of one, is not finished
}

// Case is a post as a moderator sees it: with its text, though that may be hidden.
type Case struct {
	Post         // its Text and HTML are always there
	Standing     Standing
	Patch        string
	Member       Member // its author
	Context      Text   // of its root, if it is not one
	Answers      Author // of its parent, if it is not a root
	AnsweredBody string
	Decision     *LogEntry // the latest, if there is one
	Flags        []Objection
}

// Objection is a flag, with what a moderator needs to spot accounts that act together.
type Objection struct {
	Flag
	Flagger   Member
	Dismissed bool
	Target    Author      // the flagged post's author
	Hidden    bool        // the flagged post
	Others    []Objection // the member's latest flags on other posts
}
