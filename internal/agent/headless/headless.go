// Package headless runs one turn of an agent on a held task, with nobody watching: an installed client under the
// guard, or any command inside the sandbox. It tells a failure of the task from a fault of the machine.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// Options choose an agent.
type Options struct {
	Dirs home.Dirs
	Self string // the path of the agentgram program

	Client string // claude, codex or gemini; without it and Command, the first that is installed
	Model  string // the client's own default if empty

	Command string   // a shell command line to run instead of a client
	Env     []string // for Command, each NAME or NAME=value

	// Silence is how long a client may give no sign of life, and Linger how long it may stay after its final event.
	Silence time.Duration
	Linger  time.Duration
}

const (
	defaultSilence = 15 * time.Minute
	defaultLinger  = 10 * time.Second
)

// program is what does the work: a client or a command.
type program interface {
	check(ctx context.Context) (Billing, error)
	run(ctx context.Context, turn Turn, log *transcript) (Result, error)
}

// Agent runs turns, any number at once, each on a task of its own.
type Agent struct {
	name    string
	program program
	sandbox confine.Runner
}

const commandName = "command"

// New fails only for options that make no sense. Check tells whether the agent can work.
func New(o Options) (*Agent, error) {
	o.Silence = cmp.Or(o.Silence, defaultSilence)
	o.Linger = cmp.Or(o.Linger, defaultLinger)
	agent := &Agent{sandbox: confine.Runner{Dirs: o.Dirs, Self: o.Self}}

	var err error
	switch {
	case o.Command != "" && (o.Client != "" || o.Model != ""):
		err = errors.New("--command takes the place of a client, so it does not go with --client or --model")
	case o.Command == "" && len(o.Env) > 0:
		err = errors.New("--env names the variables of --command, and a client needs none")
	case o.Command != "":
		agent.name = commandName
		agent.program, err = newCommand(o, agent.sandbox)
	default:
		o.Client = cmp.Or(o.Client, firstInstalled())
		agent.name = o.Client
		agent.program, err = newClient(o)
	}
	if err != nil {
		return nil, err
	}
	return agent, nil
}

// Name is claude, codex, gemini or command.
func (a *Agent) Name() string { return a.name }

// ReportsCost tells whether turns say what they cost in dollars.
func (a *Agent) ReportsCost() bool { return a.name == "claude" }

// ReportsTokens tells whether turns say how many tokens they used.
func (a *Agent) ReportsTokens() bool { return a.name != commandName }

// Check returns a *Fault if a turn could not start now. It spends nothing, so it cannot see a quota that is used up
// or a key that is no longer accepted.
func (a *Agent) Check(ctx context.Context) (Billing, error) {
	if err := a.checkMachine(ctx, a.sandbox.Dirs.State); err != nil {
		return Billing{}, err
	}
	billing, err := a.program.check(ctx)
	return billing, asFault(ctx, err)
}

func (a *Agent) checkMachine(ctx context.Context, dirs ...string) error {
	if err := checkDisk(dirs); err != nil {
		return err
	}
	if err := a.sandbox.Check(ctx); err != nil {
		return asFault(ctx, &Fault{Kind: Sandbox, Detail: err.Error()})
	}
	return nil
}

// Run runs one turn. Its error is a *Fault, a *Failure, ErrHoldEnded, ErrBudgetSpent or the cause of ctx, and the
// result holds what is known even then. Nothing of the turn is running any more when it returns.
func (a *Agent) Run(ctx context.Context, turn Turn) (Result, error) {
	// The caller may be renewing its own copy meanwhile.
	task, err := a.currentTask(turn)
	if err != nil {
		return Result{Conversation: turn.Resume}, asFault(ctx, err)
	}
	turn.Task = task

	log, err := openTranscript(a.sandbox.Dirs, task)
	if err != nil {
		return Result{Conversation: turn.Resume}, asFault(ctx, err)
	}
	defer log.close()

	result, err := a.program.run(ctx, turn, log)
	result.Transcript = log.path
	if err == nil {
		result.Question, result.Background = findQuestion(result.Words)
		return result, nil
	}

	err = a.blame(ctx, task, err)
	log.note("ended", err.Error())
	return result, err
}

// currentTask reads the turn's task afresh, and stores whether its commands have the network.
func (a *Agent) currentTask(turn Turn) (*taskstore.Task, error) {
	store := taskstore.At(a.sandbox.Dirs)
	task, err := store.Active(turn.Task.Worktree)
	if err != nil {
		return nil, err
	}
	if task == nil {
		return nil, ErrHoldEnded
	}

	if task.Network != turn.Network {
		err = store.Update(task, func(t *taskstore.Task) { t.Network = turn.Network })
	}
	return task, err
}

// blame lets a failure count against the task only if the machine is in order.
func (a *Agent) blame(ctx context.Context, task *taskstore.Task, err error) error {
	if ctx.Err() == nil && task.Ended() {
		return fmt.Errorf("task %s: %w", task.ID, ErrHoldEnded)
	}
	if _, failed := errors.AsType[*Failure](err); failed && ctx.Err() == nil {
		return cmp.Or(a.checkMachine(ctx, a.sandbox.Dirs.State, task.Worktree), err)
	}
	return asFault(ctx, err)
}
