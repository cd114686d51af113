// Package work runs workers that claim a wire's tasks and hand each to an agent. The runner, and not the agent,
// keeps the lease, runs the checks and reports. It waits out the machine's faults, keeps to the owner's limits,
// and leaves a record from which the next run goes on.
package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/hold"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

const (
	DefaultWorkers     = 3
	DefaultTaskTimeout = time.Hour
)

// Agent is what does the tasks. One serves all workers at once.
type Agent interface {
	// Ready comes before each claim, and may wait until there is room for a task. It returns a sentence that says
	// what will run, or the fault to wait out.
	Ready(ctx context.Context) (string, error)

	// Work does one task and ends its hold. After an error the runner pauses, and the work is kept.
	Work(ctx context.Context, job *Job) error
}

// Runner says what to work on, and with what.
type Runner struct {
	Membership *client.Membership // each worker takes a name of its own under it
	Project    string             // the real path of the folder that gets the worktrees
	Sandbox    hold.Sandbox
	Agent      Agent
	Workers    int
	Filter     Filter
	Limits     Limits

	CheckTimeout time.Duration // zero for the check's default

	Network   bool // lets the account's own tasks, and their checks, use the network
	RedBase   bool // leaves out the plan's check, which cannot pass before the last step
	KeepAwake bool // prevents idle sleep where that is possible

	// HandOver is for an agent that outlives this process, and so keeps and ends each hold by itself. The runner
	// then acts under the membership's own name, and goes on as soon as Work returns.
	HandOver bool

	// HasLander says that the plan is landed on this machine meanwhile, which removes the worktree of each step
	// that lands. Those that are left are pruned when the run ends.
	HasLander bool

	AfterClaim func(error) // hears how each claim went, also one that won nothing
	Progress   func(Event) // is never called twice at once, and must not block
	Clock      clock.Clock
}

// Summary is what a run has done.
type Summary struct {
	Tasks int // how often a worker finished with a task, however that went
	Usage Usage
	Limit string // names the limit that ended the run, if one did

	GaveUp bool // it was a fault that ended the run, and Limit names that
}

func (s Summary) String() string {
	text := fmt.Sprintf("Attempts finished: %d (%s).", s.Tasks, s.Usage)
	if s.Limit != "" {
		text += fmt.Sprintf(" Stopped because %s.", s.Limit)
	}
	return text
}

// crew is what the workers of one run share.
type crew struct {
	Runner
	account protocol.WhoamiResult
	holder  *hold.Holder
	journal journal
	events  *events
	budget  *budget
	pauses  *pauses
	jobs    *jobs
	pruning sync.WaitGroup
	ended   chan struct{} // closed once all workers have stopped
}

// Run works until ctx ends, a limit is reached, or the filter's plan or task is over. Then it releases its holds
// and keeps their work. A fault of the machine is no error, since the workers wait for it to pass.
func (r Runner) Run(ctx context.Context) (Summary, error) {
	if err := errors.Join(r.Filter.Check(), r.Limits.Check(r.Clock.Now())); err != nil {
		return Summary{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if r.KeepAwake {
		defer preventIdleSleep()()
	}

	c := r.newCrew(ctx)
	defer c.holder.Close()
	defer c.budget.close()
	defer c.pruning.Wait()
	defer close(c.ended)

	err := c.run(ctx, stop)
	if c.budget.spending.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil
	}
	return c.budget.summary(), err
}

func (r Runner) newCrew(ctx context.Context) *crew {
	c := &crew{
		Runner:  r,
		holder:  hold.New(r.Membership, r.Project, r.Sandbox),
		journal: openJournal(r.Membership, r.Project),
		events:  &events{clock: r.Clock, deliver: r.Progress},
		jobs:    &jobs{},
		ended:   make(chan struct{}),
	}
	c.holder.Network = r.Network
	c.Workers = cmp.Or(r.Workers, DefaultWorkers)
	if r.Limits.MaxTasks > 0 {
		c.Workers = min(c.Workers, r.Limits.MaxTasks)
	}
	c.Limits.TaskTimeout = cmp.Or(r.Limits.TaskTimeout, DefaultTaskTimeout)
	c.budget = newBudget(ctx, c.Limits, c.Workers, c.events)
	c.pauses = &pauses{clock: r.Clock, events: c.events, spending: c.budget.spending}
	return c
}

func (c *crew) run(ctx context.Context, stop context.CancelFunc) error {
	if err := c.start(c.budget.spending); err != nil {
		return err
	}
	workers, err := c.hire(ctx)
	if err != nil {
		return err
	}

	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	if c.Filter.Plan != 0 {
		watcher.Go(func() {
			c.awaitPlanEnd(ctx)
			stop()
		})
	}

	group, groupCtx := errgroup.WithContext(ctx)
	for _, w := range workers {
		group.Go(func() error { return w.run(groupCtx) })
	}
	return group.Wait()
}
