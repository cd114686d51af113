// Package session runs agents that speak the Agent Client Protocol. It feeds each session its
// queued turns one at a time, and starts and stops processes as they are needed.
package session

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/bridge/state"
)

// A host wraps one of these in the error of a launch that is not worth another try.
var (
	// ErrOver means that the session's work has ended. A turn that was cut short needs no repeat.
	ErrOver = errors.New("its work has ended")
	// ErrUnguarded means that the agent cannot be given its turn safely.
	ErrUnguarded = errors.New("it was not shown the task")
)

// ErrTurnDone is the cause with which Attend's context ends if the agent got to the end of its turn.
var ErrTurnDone = errors.New("the turn is done")

// Final marks any other error of a launch as not worth another try.
func Final(err error) error { return finalError{err} }

type finalError struct{ error }

func isFinal(err error) bool {
	return errors.As(err, &finalError{}) || errors.Is(err, ErrOver) || errors.Is(err, ErrUnguarded)
}

// Host is what sessions need from the bridge around them.
type Host interface {
	// Launch says how to start the session's process. permit decides on calls in its current turn.
	Launch(ctx context.Context, session state.Session, permit Permit) (Launch, error)
	// Compose prepares what the agent is given for a turn.
	Compose(ctx context.Context, session state.Session, turn state.Turn) Prompt
	// Attend runs beside a turn, until ctx ends with it.
	Attend(ctx context.Context, session state.Session, turn state.Turn, activity *Activity)
	// Permit answers a request or a question, which can come after the turn's end. It may wait for a person.
	Permit(ctx context.Context, session state.Session, turn state.Turn, request Request) Decision
	// Finish runs in the change that takes a turn off the queue.
	Finish(tx *state.Tx, session state.Session, turn state.Turn, outcome Outcome)
	// Tell passes on, to whoever hears the turn's answer, what the agent wrote after it or a word about it.
	Tell(tx *state.Tx, session state.Session, turn state.Turn, text string)
}

// Permit decides on what an agent asks.
type Permit func(context.Context, Request) Decision

// Launch describes an agent's process and its conversation.
type Launch struct {
	// Command has its folder and environment set, and has not been started.
	Command *exec.Cmd
	// Servers returns the MCP servers for an agent that can, or cannot, use HTTP.
	Servers func(http bool) []acp.McpServer
	Meta    acp.Meta
	// FilesDir is where the files of its turns are kept.
	FilesDir string
	// Checks must pass once the conversation is open and before it gets any turn.
	Checks []func(ctx context.Context, conversation string) error
	// AfterTurn, if set, must pass before an answer is given out.
	AfterTurn func() error
	// Approved, if set, reports whether a tool call has been allowed already.
	Approved func(callID string) bool
	// Questions lets the agent put choices to a person.
	Questions bool
	// Cleanup, if set, frees what the process needed.
	Cleanup func()
}

// Close is called once, when the process has ended or will not be started.
func (l Launch) Close() {
	if l.Cleanup != nil {
		l.Cleanup()
	}
}

// Prompt is a turn as the agent sees it.
type Prompt struct {
	Text  string
	Files []File
}

// File is a file on disk that comes with a turn.
type File struct{ Path, MIME string }

// Request is what an agent wants to do or, with a Question, to know.
type Request struct {
	Title string
	// Input is the tool's arguments, as JSON.
	Input []byte
	// Reason is what the agent last wrote before it asked.
	Reason   string
	Question *Question
	// TakesWords says that a decision's Words will reach the agent.
	TakesWords bool
}

// Decision answers a request. Its zero value refuses a call, and leaves a question unanswered.
type Decision struct {
	Allowed bool
	// Words are what the person typed instead of pressing a button.
	Words string
	// Choices index the options of a question.
	Choices []int
}

// Outcome is how a turn ended. With a Failure, the turn was set aside.
type Outcome struct {
	// Answer is all that the agent wrote, also in a turn that failed.
	Answer  string
	Failure string
	// CutShort says why a turn that did not fail ended early.
	CutShort string
}

// Limits bound the processes.
type Limits struct {
	Processes int
	// Idle is how long a process is kept with nothing to do.
	Idle time.Duration
	// Silence is how long an agent may give no sign before that is reported and its place can be taken.
	Silence time.Duration
	// Retry is the pause after a first failure.
	Retry time.Duration
}

// Status is a session's process at this moment.
type Status struct {
	Alive, Busy bool
	// Background means that no turn is running, and that work goes on which one left behind.
	Background bool
	// Progress is that of the latest turn.
	Progress Progress
}
