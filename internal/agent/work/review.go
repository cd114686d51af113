package work

import (
	"context"
	"errors"
	"slices"

	"agentgram/internal/agent/check"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/hold"
	"agentgram/internal/protocol"
)

// secondChances is how often a red check, and how often a refusal, goes back to the agent.
const secondChances = 2

// refusal is why a result cannot go to the wire as it is.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// review ends the hold, or returns what to tell the agent.
func (a *attempt) review(ctx context.Context, result headless.Result) (followUp string, err error) {
	if result.Question != "" {
		err = a.askWithBackground(ctx, result.Question, result.Background)
	} else {
		followUp, err = a.deliver(ctx, result.Words)
	}

	refused, ok := errors.AsType[refusal](err)
	if !ok {
		return followUp, err
	}
	if errors.Is(err, hold.ErrTooLarge) || !a.mayTryAgain() {
		return "", a.askAbout(ctx, refused)
	}

	a.memory.refusals++
	a.send(Refused, refused.Error())
	return afterRefusal(refused), nil
}

func (a *attempt) mayTryAgain() bool { return a.memory.refusals < secondChances }

// deliver reads the work before it runs the checks, so that what those leave behind stays out of the patch.
func (a *attempt) deliver(ctx context.Context, words string) (followUp string, err error) {
	patch, err := a.readPatch(ctx)
	if err != nil {
		return "", err
	}
	if patch.Text == "" && a.Task.Source != "" && !a.memory.isConfirmed {
		a.memory.isConfirmed = true
		return afterNoChange(patch), nil
	}

	red, err := a.firstRedCheck(ctx)
	if err != nil {
		return "", err
	}
	if red != nil && a.memory.redChecks == secondChances {
		return "", &failure{reason: red.String(), words: words}
	}
	if red != nil {
		a.memory.redChecks++
		a.send(CheckRed, red.String())
		return afterRedCheck(*red), nil
	}

	return "", a.reportDone(ctx, words, patch)
}

// readPatch returns a refusal only for what the agent has put in its worktree.
func (a *attempt) readPatch(ctx context.Context) (hold.Patch, error) {
	wasMachineWell := false
	for {
		patch, err := a.worker.holder.Patch(ctx, a.Task)
		if err == nil {
			a.pause.end()
			return patch, nil
		}

		fault := a.machineFault(ctx)
		if fault == nil {
			_, fault = protocol.WhoamiTool.Call(ctx, a.worker.link, protocol.NoArgs{})
		}
		if fault == nil && wasMachineWell {
			return hold.Patch{}, refusal{err}
		}

		// A fault may have passed just now, so the worktree is blamed only after a second reading.
		wasMachineWell = fault == nil
		if fault == nil {
			continue
		}
		if err := a.waitOut(ctx, fault); err != nil {
			return hold.Patch{}, err
		}
	}
}

// checks are the task's own and its plan's.
func (j *Job) checks() []string {
	headers, _ := j.Headers() // the holder has read them already
	commands := []string{headers.Check}
	if !j.worker.RedBase {
		commands = append(commands, j.PlanHeaders().Check)
	}
	return slices.DeleteFunc(slices.Compact(commands), func(command string) bool { return command == "" })
}

// firstRedCheck returns nil if all are green.
func (a *attempt) firstRedCheck(ctx context.Context) (*check.Outcome, error) {
	for _, command := range a.checks() {
		outcome, err := a.runCheck(ctx, command)
		if err != nil {
			return nil, err
		}
		if !outcome.Passed {
			return &outcome, nil
		}
	}
	return nil, nil
}

func (a *attempt) runCheck(ctx context.Context, command string) (check.Outcome, error) {
	a.send(Checking, command)
	for {
		run := check.Check{Command: command, Timeout: a.worker.CheckTimeout}
		outcome, fault := run.InTask(ctx, a.agent.sandbox, a.Task)
		if fault == nil && !outcome.Passed {
			fault = a.machineFault(ctx)
		}
		if fault == nil {
			a.pause.end()
			return outcome, nil
		}

		if err := a.waitOut(ctx, fault); err != nil {
			return check.Outcome{}, err
		}
	}
}
