package work

import (
	"cmp"
	"context"
	"errors"
	"time"

	"agentgram/internal/agent/headless"
)

// longestHoldInPause is how long another account's task waits for this machine before it goes back to the pool.
const longestHoldInPause = 15 * time.Minute

// turn gets one answer from the agent, however often a fault of the machine comes between.
func (a *attempt) turn(ctx context.Context) (headless.Result, error) {
	ctx, cancel := whileBoth(ctx, a.worker.budget.spending)
	defer cancel()

	for ctx.Err() == nil {
		result, err := a.runAgent(ctx)
		if err == nil {
			a.pause.end()
			return result, nil
		}

		// The next share of --max-cost is smaller only if this one's cost is known.
		hasSpentShare := errors.Is(err, headless.ErrBudgetSpent) && result.Usage.CostUSD != nil
		if ctx.Err() != nil || hasSpentShare {
			continue
		}

		if fault, ok := errors.AsType[*headless.Fault](err); ok && fault.Kind == headless.NoCommand {
			a.worker.budget.giveUp(fault)
			<-ctx.Done()
			continue
		}
		if failed, ok := errors.AsType[*headless.Failure](err); ok {
			a.pause.end()
			return result, &failure{reason: "The agent failed: " + failed.Reason + ".", words: result.Words}
		}
		if err := a.waitOut(ctx, err); err != nil {
			return result, err
		}
	}
	return headless.Result{}, ctx.Err()
}

func (a *attempt) runAgent(ctx context.Context) (headless.Result, error) {
	if a.pause.isOn() {
		if _, err := a.agent.check(ctx); err != nil {
			return headless.Result{}, err
		}
	} else {
		a.send(Working, "")
	}

	prompt := cmp.Or(a.memory.followUp, afterInterruption)
	if a.conversation == "" {
		prompt = paragraphs(a.firstPrompt(ctx), a.memory.followUp)
	}

	budget := a.worker.budget
	share := budget.beginTurn()
	result, err := a.agent.client.Run(ctx, headless.Turn{
		Task:    a.Task,
		Prompt:  prompt,
		Resume:  a.conversation,
		Network: a.Task.Network,
		MaxCost: share,
		Progress: func(line string) {
			a.pause.end()
			a.send(Working, line)
		},
	})

	usage := Usage{Tokens: result.Usage.Tokens, CostUSD: result.Usage.CostUSD}
	a.noteTurn(usage, result.Transcript)
	budget.endTurn(share, usage)

	if result.Conversation != "" {
		a.conversation = result.Conversation
	}
	return result, err
}

// machineFault is asked before anything is blamed on a task. A full disk or a broken sandbox fails every command.
func (a *attempt) machineFault(ctx context.Context) error {
	if _, err := a.agent.check(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

func (j *Job) isOwn() bool { return j.Post.Author == j.worker.account.Handle }

// waitOut pauses with the hold kept and its time stopped, so that the fault costs the task nothing.
func (j *Job) waitOut(ctx context.Context, fault error) error {
	if j.Task.Ended() { // another process has put the worktree away
		return errLost
	}

	_, isAway := errors.AsType[*awayError](fault)
	if !j.isOwn() && !isAway && j.pause.outlasts(longestHoldInPause, fault) {
		return fault
	}

	j.watch.setStopped(true)
	defer j.watch.setStopped(false)
	return j.pause.wait(ctx, fault)
}
