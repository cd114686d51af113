package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"agentgram/internal/bridge/state"
)

// attempt runs a turn once. If that fails, it records why and pauses before the next try.
func (w *worker) attempt(turn state.Turn) {
	if turn.Failures == 0 {
		w.written = ""
	}

	cause := w.run(turn)
	if errors.Is(cause, ErrOver) && turn.Started {
		cause = w.queue.complete(w.ctx, turn, Outcome{})
	}
	if cause == nil || w.ctx.Err() != nil {
		return
	}

	w.stopAgent()
	reason := w.queue.store.Redact(cause.Error())
	w.log.Warn("a turn failed", "session", w.id, "attempt", turn.Failures+1, "error", reason)

	failures, err := w.queue.fail(w.ctx, turn, Outcome{Answer: w.written, Failure: reason}, isFinal(cause))
	if err != nil || failures < maxFailures {
		_ = w.retry.Wait(w.ctx, failures, cause)
	}
}

func (w *worker) run(turn state.Turn) error {
	if err := w.startAgent(); err != nil {
		return err
	}
	w.busy.Store(true)
	defer w.busy.Store(false)

	outcome, queued, err := w.prompt(turn)
	if err != nil || !queued {
		w.written = cmp.Or(outcome.Answer, w.written)
		return err
	}
	return w.queue.complete(w.ctx, turn, outcome)
}

// prompt gives a turn to the agent, unless it has left the queue meanwhile.
func (w *worker) prompt(turn state.Turn) (outcome Outcome, queued bool, err error) {
	a := w.agent.Load()
	session := w.queue.session()
	open, ended := w.open(a, turn)
	defer ended()

	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancelCause(w.ctx)
	defer cancel(nil)
	watchers.Go(func() { w.host.Attend(ctx, session, turn, &Activity{turn: open}) })

	prompt := w.host.Compose(ctx, session, turn)
	forgot, queued, err := w.queue.begin(ctx, turn, string(a.conversation))
	if err != nil || !queued {
		return Outcome{}, false, err
	}
	if turn.Started {
		prompt.Text = RepeatNote + "\n" + prompt.Text
	}
	if forgot {
		prompt.Text = ForgotNote + "\n" + prompt.Text
	}

	// What the last turn has left unsent goes first, and to that turn's chat.
	if last := a.client.turn.Swap(open); last != nil {
		w.relay(a, last)
	}
	a.audience.add(turn)

	a.client.pulse.beat()
	watchers.Go(func() { cancel(w.watchSilence(ctx, a.client.pulse, turn)) })
	outcome, err = a.prompt(ctx, prompt)
	if err == nil {
		cancel(ErrTurnDone)
	}
	return outcome, true, err
}

// open prepares to hear a turn. Once ended is called, requests are decided as late ones.
func (w *worker) open(a *agent, turn state.Turn) (open *openTurn, ended func()) {
	lateAudience := a.audience
	lateAudience.add(turn)

	// The session is read again for each request, since its owner can change in mid-turn.
	var over atomic.Bool
	permit := func(ctx context.Context, request Request) Decision {
		session := w.queue.session()
		if over.Load() {
			return w.host.Permit(ctx, session, lateAudience.turn(session), request)
		}
		return w.host.Permit(ctx, session, turn, request)
	}
	return newOpenTurn(w.ctx, permit, w.clock.Now()), func() { over.Store(true) }
}
