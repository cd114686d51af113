// Package run takes a plan file to a tested branch. It tries the check on the base, posts the plan, and then runs
// workers and a lander side by side.
//
// It keeps no record of its own. The wire, the workers and the lander keep theirs, so a second run resumes.
package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/display"
	"agentgram/internal/agent/land"
	"agentgram/internal/agent/personal"
	"agentgram/internal/agent/plan"
	"agentgram/internal/agent/work"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

var errInterrupted = errors.New("it was interrupted")

// Run is one run of a plan file.
type Run struct {
	File       *plan.File
	Membership *client.Membership
	Display    *display.Display

	New     bool   // start again from HEAD
	Prepare string // "" for the one that is remembered

	// Do tells these which plan is theirs, and where their events go.
	Workers work.Runner
	Lander  land.Lander
}

// Do returns an error if no work could begin. After that, the summary says how the run ended.
func (r Run) Do(ctx context.Context) (display.Summary, error) {
	began := time.Now()
	if err := r.requireSandbox(ctx); err != nil {
		return display.Summary{}, err
	}
	if err := r.requireAgent(ctx); err != nil {
		return display.Summary{}, err
	}
	if err := r.startWire(ctx); err != nil {
		return display.Summary{}, err
	}

	from, err := again(ctx, r.findStart)
	if err != nil {
		return display.Summary{}, err
	}
	r.warnOfUnseen(ctx, from)
	if err := r.tryBase(ctx, from); err != nil {
		return display.Summary{}, err
	}

	options := plan.Options{New: r.New, Repo: from.offer.Repo(), Base: from.base}
	posted, err := again(ctx, func(ctx context.Context) (plan.Posted, error) {
		return r.File.Post(ctx, r.Membership, options)
	})
	if err != nil {
		return display.Summary{}, err
	}
	r.announce(ctx, posted)

	summary, err := r.workAndLand(ctx, posted.ID)
	summary.Personal = r.Membership.IsPersonal()
	summary.Transcripts = r.Display.Transcripts()
	summary.Took = time.Since(began)
	return summary, err
}

func (r Run) startWire(ctx context.Context) error {
	if !r.Membership.IsPersonal() {
		return nil
	}
	done := r.Display.Busy("starting your personal wire")
	defer done()

	return personal.At(r.Membership.Dirs).Start(ctx)
}

// again repeats a call that the wire did not answer, since it may just be starting again. A wire that stays away
// is an error this early, when the owner is still there to read it.
func again[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	backoff := retry.WithMaxRetries(4, retry.NewExponential(50*time.Millisecond))
	return retry.DoValue(ctx, backoff, func(ctx context.Context) (T, error) {
		result, err := call(ctx)
		if err != nil && !protocol.Settled(err) {
			return result, retry.RetryableError(err)
		}
		return result, err
	})
}

func (r Run) announce(ctx context.Context, posted plan.Posted) {
	r.Display.Say(posted.String())
	r.Display.Say("Watch it at " + r.wayIn(ctx, posted))

	if note := r.File.OrderNote(); note != "" {
		r.Display.Say(note)
	}
	if r.File.Check == "" {
		r.Display.Say("The plan has no check, so its branch will be untested. " +
			"Give it one with a line such as `check: make test` under its title, or with --check.")
	}
	r.Display.Say("")
}

// wayIn is the address of the plan's page, and how to sign in there. A pipe gets no link, since it is often a log.
func (r Run) wayIn(ctx context.Context, posted plan.Posted) string {
	withoutLink := fmt.Sprintf("%s\nTo sign in, run `%s` in a terminal.", posted.URL, r.Membership.OpenCommand())
	if !r.Display.IsTerminal() {
		return withoutLink
	}
	link, err := r.Membership.SignInLink(ctx, posted.ID.Path())
	if err != nil {
		return withoutLink // that command says what is wrong
	}
	return link + "\n" + wire.SignInLinkNote()
}
