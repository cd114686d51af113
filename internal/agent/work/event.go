package work

import (
	"sync"
	"time"

	"agentgram/internal/clock"
	"agentgram/internal/wire"
)

// Kind says what has happened.
type Kind int

const (
	Started  Kind = iota // Text says which agent runs, and who pays for it
	Idle                 // a worker waits for a task
	Claimed              // also when a hold is taken up again
	Working              // Text is what the agent does now, if that is known
	Checking             // Text is the command
	CheckRed             // Text is the end of its output, which goes back to the agent
	Refused              // Text is why the result was refused, which goes back to the agent

	Reported // Text is the result
	NoChange // reported with no patch
	Failed
	Asked    // Text is the question
	Released // given back with its work kept; Text says why
	Lost     // the hold lapsed, was cancelled or was taken away

	Paused // Text is the fault of the machine
	Resumed
	LimitReached // Text names the limit
)

// Ends tells whether this is the last event of a hold.
func (k Kind) Ends() bool { return Reported <= k && k <= Lost }

func (k Kind) String() string {
	return [...]string{
		Started:      "started",
		Idle:         "idle",
		Claimed:      "claimed",
		Working:      "working",
		Checking:     "checking",
		CheckRed:     "red check",
		Refused:      "refused",
		Reported:     "reported",
		NoChange:     "no change",
		Failed:       "failed",
		Asked:        "asked",
		Released:     "released",
		Lost:         "lost",
		Paused:       "paused",
		Resumed:      "resumed",
		LimitReached: "stopping",
	}[k]
}

// Event is one step of a run's progress. Title and Text can be the words of an author, an agent or a check.
type Event struct {
	Kind   Kind
	Time   time.Time
	Worker string  // "" for the runner as a whole
	Task   wire.ID // 0 for none
	Title  string
	Text   string

	Usage      Usage     // of this hold so far
	Until      time.Time // when a pause will be over, if that is known
	Transcript string    // the path of the hold's transcript, once there is one
}

// events hands the workers' events to the callback, one at a time.
type events struct {
	mu      sync.Mutex
	clock   clock.Clock
	deliver func(Event)
}

func (e *events) send(event Event) {
	if e.deliver == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()

	event.Time = e.clock.Now()
	e.deliver(event)
}
