package land

import (
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// EventKind says what a lander has done, or why it does nothing.
type EventKind string

// The kinds of event.
const (
	Checking      EventKind = "checking"
	Landed        EventKind = "landed"
	SentBack      EventKind = "sent back"
	Waiting       EventKind = "waiting" // for the owner
	Paused        EventKind = "paused"
	Resumed       EventKind = "resumed"
	BranchChanged EventKind = "branch"
)

// Event is one piece of a lander's progress.
type Event struct {
	Kind EventKind
	Step wire.ID // zero if it is about the whole plan
	Name string  // the step's
	Text string  // safe to print

	Command string // answers what is Waiting, if a command can
	Desk    string // the command that opens the page on which the owner can do the same
}

func (l Lander) emit(event Event) {
	if l.OnEvent != nil {
		event.Text = invisible.SpellBytes(event.Text)
		l.OnEvent(event)
	}
}
