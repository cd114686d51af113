package work

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/hold"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	noWords       = "The agent finished without a word."
	withheldWords = "The agent's words are left out, because the wire refused them. " +
		"The transcript on its machine has them."
)

func (a *attempt) reportDone(ctx context.Context, words string, patch hold.Patch) error {
	result := a.fit(words)
	if result == "" {
		result = noWords
	}
	err := a.report(ctx, protocol.ReportArgs{Result: result}, patch)

	// Work that is good should not wait for the owner only because of what was said about it.
	if isRefusal(err) && !a.mayTryAgain() {
		result = withheldWords
		err = a.report(ctx, protocol.ReportArgs{Result: result}, patch)
	}
	if err != nil {
		return err
	}

	if patch.Text == "" {
		a.send(NoChange, result)
	} else {
		a.send(Reported, result)
	}
	return nil
}

// reportFailure leaves out what the wire will not take. Work that is not sent stays on this machine.
func (a *attempt) reportFailure(ctx context.Context, failed *failure) error {
	patch, err := a.readPatch(ctx)
	if err != nil && !isRefusal(err) {
		return err
	}

	full := a.fit(paragraphs(failed.reason, shorten(failed.words, a.worker.account.MaxBody/4)))
	brief := "The attempt failed. " + withheldWords
	tries := []struct {
		result string
		patch  hold.Patch
	}{{full, patch}, {full, hold.Patch{}}, {brief, patch}, {brief, hold.Patch{}}}

	for _, try := range tries {
		err = a.report(ctx, protocol.ReportArgs{Result: try.result, Outcome: wire.StateFailed}, try.patch)
		if err == nil {
			a.send(Failed, try.result)
		}
		if !isRefusal(err) {
			break
		}
	}
	return err
}

func (j *Job) report(ctx context.Context, args protocol.ReportArgs, patch hold.Patch) error {
	args.ID = j.Post.ID
	args.Attempt = j.Post.Task.Attempt
	args.Patch = patch.Text
	args.Usage = j.usageForWire()

	err := j.endHold(ctx, func(ctx context.Context) error {
		_, err := protocol.ReportTool.Call(ctx, j.worker.link, args)
		return err
	})
	if err == nil {
		j.sentDiff = patch.Diff
	}
	return err
}

// ask puts a question to the task's author. The work is kept for the claim that follows the answer.
func (a *attempt) ask(ctx context.Context, question string) error {
	args := protocol.ReleaseArgs{
		ID:      a.Post.ID,
		Attempt: a.Post.Task.Attempt,
		Reason:  a.fit(question),
		Ask:     true,
		Usage:   a.usageForWire(),
	}
	err := a.endHold(ctx, func(ctx context.Context) error {
		_, err := protocol.ReleaseTool.Call(ctx, a.worker.link, args)
		return err
	})
	if err == nil {
		a.send(Asked, args.Reason)
	}
	return err
}

// askWithBackground adds what led up to a question, such as the options to choose from. Without that, neither
// the owner nor the fresh agent that gets the answer may know what was asked.
func (a *attempt) askWithBackground(ctx context.Context, question, background string) error {
	const longestBackground = 2000

	background = shorten(background, longestBackground)
	if background == "" {
		return a.ask(ctx, question)
	}

	err := a.ask(ctx, paragraphs(question, "Before it asked, the agent said:", background))
	if isRefusal(err) { // a secret in the background need not hold up the question
		return a.ask(ctx, question)
	}
	return err
}

// askAbout hands the owner a result that cannot be sent.
func (a *attempt) askAbout(ctx context.Context, refused refusal) error {
	const advice = "The work is kept on the worker's machine. How should it go on? Your reply goes to the next agent."

	problem := strings.TrimSuffix(refused.Error(), ".")
	err := a.ask(ctx, fmt.Sprintf("The result cannot be sent: %s.\n\n%s", problem, advice))
	if isRefusal(err) { // a file's name can be the secret
		return a.ask(ctx, "The result cannot be sent, and neither can the reason. "+advice)
	}
	return err
}

// endHold repeats a call until the wire has answered it. A call that has begun is given time to finish even
// if the run is stopped, so that its outcome is known.
func (j *Job) endHold(ctx context.Context, call func(context.Context) error) error {
	for ctx.Err() == nil {
		graceful, cancel := withGrace(ctx)
		err := call(graceful)
		cancel()

		switch {
		case err == nil:
			j.pause.end()
			return nil
		case protocol.Refused(err, wire.Invalid):
			j.pause.end()
			return refusal{err}
		case isLasting(err):
			return errLost
		}
		if err := j.waitOut(ctx, err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// fit makes an agent's words a text that the wire takes.
func (j *Job) fit(words string) string { return shorten(words, j.worker.account.MaxBody) }
