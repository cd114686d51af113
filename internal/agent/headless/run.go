package headless

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/taskstore"
)

// run resumes the client once if it ends without a final event.
func (c *client) run(ctx context.Context, turn Turn, log *transcript) (Result, error) {
	result := Result{Conversation: turn.Resume}
	if err := c.requireHooks(ctx); err != nil {
		return result, err
	}
	if err := notePrompt(turn); err != nil {
		return result, err
	}

	for isSecond := false; ; isSecond = true {
		end, err := c.resumeOrRestart(ctx, turn, log)
		result.Usage = result.Usage.Add(end.usageSince(privateDir(turn.Task)))
		if err != nil {
			return result, err
		}

		// Until the model has answered, a client may not have saved the prompt.
		if end.answered {
			result.Words = end.words
			result.Conversation = end.conversation
			turn.Resume = end.conversation
			turn.Prompt = goOnPrompt
		}

		switch {
		case end.final && end.problem == "":
			return result, nil
		case ctx.Err() != nil, turn.Task.Ended():
			return result, errors.Join(ctx.Err(), ErrHoldEnded)
		case end.overBudget:
			return result, ErrBudgetSpent
		case end.final:
			return result, c.explain(end)
		case isSecond:
			return result, c.gaveOut(end, result.Conversation != "")
		}
	}
}

// privateDir goes when the task's folder does.
func privateDir(task *taskstore.Task) string { return filepath.Join(task.Folder(), "client") }

// runProcess starts the client once. Its error is only for a client that could not be started, or is not guarded.
func (c *client) runProcess(ctx context.Context, turn Turn, log *transcript) (ending, error) {
	l, err := c.launch(turn.Task.Worktree, privateDir(turn.Task))
	if err != nil {
		return ending{}, err
	}
	l.briefing = guard.HeadlessBriefing(turn.Task)
	l.prompt = turn.Prompt
	l.resume = turn.Resume
	l.maxCost = turn.MaxCost

	conversations := guard.Conversations{Dirs: c.Dirs}
	if err := conversations.ExpectHook(turn.Resume); err != nil {
		return ending{}, err
	}
	commands, err := confine.BeginTurn(turn.Task)
	if err != nil {
		return ending{}, err
	}
	defer commands.End()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	command, err := c.command(ctx, l, turn.Task.Env(), commands.Env())
	if err != nil {
		return ending{}, err
	}

	log.note("prompt", turn.Prompt)
	w := &watcher{client: c, turn: turn, command: command, events: make(chan bool)}
	end := w.watch(ctx, stop, log)
	if w.unguarded {
		c.distrustHooks()
		return ending{}, c.unguarded()
	}
	return end, nil
}

// gaveOut explains a client that has twice ended without a final event.
func (c *client) gaveOut(end ending, hasWorked bool) error {
	if fault := c.findFault(end.problem + "\n" + end.stderr); fault != nil {
		return fault
	}

	isSilent := errors.Is(end.exit, errSilent)
	switch {
	case !end.answered && isSilent:
		return &Fault{Kind: Network, Detail: fmt.Sprintf("%s got no answer from its model in %s", c.Client, c.Silence)}
	case !hasWorked:
		return c.didNotStart(&end.report, end.stderr, end.exit)
	case isSilent:
		return &Failure{Reason: fmt.Sprintf("%s went silent for %s, also after it was resumed", c.Client, c.Silence)}
	}
	return &Failure{Reason: c.Client + " ended without a result, also after it was resumed"}
}
