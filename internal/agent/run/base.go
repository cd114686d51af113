package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentgram/internal/agent/check"
)

// tryBase spends nothing on a plan whose check could not pass in the sandbox, whatever the agents did.
func (r Run) tryBase(ctx context.Context, from start) error {
	trial := check.Check{Command: r.File.Check, Timeout: r.Lander.CheckTimeout, Network: r.Lander.Network}
	isReal := trial.Command != "" && !r.Lander.RedBase
	if from.offer.Prepare != "" {
		r.Display.Say(fmt.Sprintf("Worktrees are prepared with `%s`.", from.offer.Prepare))
	}

	if isReal {
		r.Display.Say(fmt.Sprintf("Trying `%s` on %.9s, in the sandbox.", trial.Command, from.base))
	} else {
		trial.Command = "true" // it still shows that the prepare command works
		r.suggestEarly(ctx, from)
	}

	done := r.Display.Busy("preparing and checking the base; the first time also fills the build caches")
	outcome, err := trial.OnBase(ctx, r.Lander.Runner, r.Membership.URL, from.offer, from.base)
	done()

	if _, ok := errors.AsType[*check.PrepareError](err); ok {
		return fmt.Errorf("nothing was posted, because %w\n\nGive another with --prepare, or `true` for none", err)
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("nothing was posted, because %w", errInterrupted)
	case err != nil:
		return fmt.Errorf("nothing was posted, because %w", err)
	case !outcome.Passed:
		return r.redBase(ctx, from, outcome)
	}

	if isReal {
		r.Display.Say(fmt.Sprintf("It passed in %s.", outcome.Took.Round(100*time.Millisecond)))
	}
	return nil
}

// suggestEarly is for a run in which no red base would show that the dependencies are missing.
func (r Run) suggestEarly(ctx context.Context, from start) {
	if from.offer.Prepare != "" {
		return
	}
	if found := suggestPrepare(ctx, r.File.Project, from.base); found.isNeeded {
		r.Display.Say(fmt.Sprintf("Worktrees will lack the dependencies of %s. To fetch them, add --prepare '%s'",
			found.lockfiles, found.command))
	}
}

func (r Run) redBase(ctx context.Context, from start, outcome check.Outcome) error {
	verdict := "failed"
	if outcome.TimedOut {
		verdict = "ran past --check-timeout"
	}
	r.Display.Say(fmt.Sprintf("It %s:\n", verdict))
	for line := range strings.Lines(outcome.Output) {
		r.Display.Say("  | " + line)
	}

	r.Display.Say("\nThe sandbox has only committed files, and no network. What you can do:")
	found := suggestPrepare(ctx, r.File.Project, from.base)
	switch {
	case found.command == "" && from.offer.Prepare == "":
		r.Display.Say("  If it lacks dependencies, add --prepare with the command that fetches them. It is remembered.")
	case found.command != "" && found.command != from.offer.Prepare:
		r.Display.Say(fmt.Sprintf("  If it lacks the dependencies of %s, add this once. It is remembered.\n"+
			"    --prepare '%s'", found.lockfiles, found.command))
	}
	if found.hint != "" {
		r.Display.Say("  " + found.hint)
	}
	if found.hasSubmodules {
		r.Display.Say("  This repository has submodules, and their folders are empty in a worktree. " +
			"If it needs them, give a --check that does not.")
	}
	r.Display.Say("  If the plan is what makes it pass, add --red-base. The check then runs only at the end.")

	return errors.New("nothing was posted, because the check is red before any step")
}
