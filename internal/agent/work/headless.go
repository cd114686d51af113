package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/headless"
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

// Headless is the Agent of `agentgram work`. It gives each task to a fresh client or command, checks what that
// has done, and reports for it.
type Headless struct {
	client  *headless.Agent
	sandbox confine.Runner // for the checks

	mu           sync.Mutex
	description  string             // "" until the client is known to be ready
	instructions map[wire.ID]string // of each plan's base
}

// NewHeadless refuses a limit that the client gives no figures for.
func NewHeadless(client *headless.Agent, sandbox confine.Runner, limits Limits) (*Headless, error) {
	if limits.MaxCost > 0 && !client.ReportsCost() {
		return nil, fmt.Errorf("--max-cost cannot be kept, because %s reports no cost: "+
			"use --max-tasks or --until", nameOf(client))
	}
	if limits.MaxTokens > 0 && !client.ReportsTokens() {
		return nil, fmt.Errorf("--max-tokens cannot be kept, because %s reports no tokens: "+
			"use --max-tasks or --until", nameOf(client))
	}
	return &Headless{client: client, sandbox: sandbox, instructions: map[wire.ID]string{}}, nil
}

func nameOf(client *headless.Agent) string {
	if client.Name() == "command" {
		return "a --command"
	}
	return client.Name()
}

// Ready tries the client only at first and after a fault, since that can take as long as a short step.
func (h *Headless) Ready(ctx context.Context) (string, error) {
	h.mu.Lock()
	description := h.description
	h.mu.Unlock()

	if description != "" {
		return description, nil
	}
	return h.check(ctx)
}

func (h *Headless) check(ctx context.Context) (description string, err error) {
	billing, err := h.client.Check(ctx)
	if err == nil {
		description = cmp.Or(billing.String(), h.client.Name())
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.description = description
	return description, err
}

// memory is how far the work on a task has got. It outlives a hold that lapsed while the machine slept.
type memory struct {
	followUp   string           // what the agent was last told after its first prompt
	unreviewed *headless.Result // its last answer, until that has been dealt with
	commit     string           // that it worked on
	feedback   label.Content    // that it was shown
	timeUsed   time.Duration    // under earlier holds

	redChecks   int
	refusals    int
	isConfirmed bool // it has been asked whether it meant to change nothing
}

// attempt is a Headless agent's work on one job.
type attempt struct {
	*Job
	agent        *Headless
	conversation string // "" until there is one to resume
}

// failure is an end that counts against the task.
type failure struct{ reason, words string }

func (f *failure) Error() string { return f.reason }

// Work has the agent answer until its result is reported, it has asked a question, or the task has failed.
func (h *Headless) Work(ctx context.Context, job *Job) error {
	a := &attempt{Job: job, agent: h}
	limit := job.worker.Limits.TaskTimeout

	timed, cancel := job.watch.withLimit(ctx, limit-job.memory.timeUsed)
	err := a.converse(timed)
	if err != nil && errors.Is(context.Cause(timed), errTimeout) {
		err = &failure{reason: fmt.Sprintf("The task was stopped after %s, which is its time limit.", limit)}
	}
	cancel()

	if failed, ok := errors.AsType[*failure](err); ok {
		return a.reportFailure(ctx, failed)
	}
	return err
}

func (a *attempt) converse(ctx context.Context) error {
	memory := &a.memory
	if memory.commit != a.Task.Commit || memory.feedback != a.Feedback {
		memory.unreviewed = nil // it was an answer to something else
	}
	memory.commit = a.Task.Commit
	memory.feedback = a.Feedback

	for {
		if memory.unreviewed == nil {
			result, err := a.turn(ctx)
			if err != nil {
				return err
			}
			memory.unreviewed = &result
		}

		followUp, err := a.review(ctx, *memory.unreviewed)
		if err != nil || followUp == "" {
			return err
		}
		memory.unreviewed = nil
		memory.followUp = followUp
	}
}
