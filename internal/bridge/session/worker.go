package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/state"
)

const maxFailures = 3

// The notes that can precede a turn.
const (
	RepeatNote = "[Repeat: this message was interrupted before you finished with it. Check what is already done.]"
	ForgotNote = "[Your earlier conversation could not be restored, so its history is gone. This is a new one.]"
)

type worker struct {
	*Manager
	id      string
	woken   chan struct{}
	started chan error

	ctx       context.Context
	interrupt context.CancelFunc
	process   atomic.Pointer[process]
	busy      atomic.Bool
	// crashedReopening counts the processes in a row that died while restoring the conversation.
	crashedReopening int
}

// serve runs turns until there are none and the process is gone, or until it is interrupted.
func (w *worker) serve() {
	defer w.release()
	if w.started != nil {
		w.started <- w.ensure()
		w.started = nil
	}
	for w.ctx.Err() == nil {
		select {
		case <-w.woken:
		default:
		}
		var turn state.Turn
		var queued bool
		_ = w.store.View(func(tx *state.Tx) { turn, queued = state.Turns.First(tx, state.KeyOf(w.id)) })
		if !queued {
			if !w.idle() {
				return
			}
			continue
		}
		err := w.run(turn)
		if errors.Is(err, ErrOver) && turn.Started {
			err = w.complete(turn, "")
		}
		if err != nil && w.ctx.Err() == nil {
			w.fail(turn, err)
		}
	}
}

// idle waits for more turns, and reports whether the process is still wanted.
func (w *worker) idle() bool {
	p := w.process.Load()
	if p == nil {
		return false
	}
	select {
	case <-w.woken:
		return true
	case handover := <-w.wanted:
		w.process.Swap(nil).close()
		close(handover)
	case <-w.clock.After(w.limits.Idle):
	case <-p.conn.Done():
	case <-w.ctx.Done():
	}
	return false
}

func (w *worker) release() {
	if p := w.process.Swap(nil); p != nil {
		p.close()
		<-w.slots
	}
}

func (w *worker) session() state.Session {
	session, _ := state.Sessions.Load(w.store, state.KeyOf(w.id))
	return session
}

// ensure gives the session a live process with its conversation open.
func (w *worker) ensure() error {
	if p := w.process.Load(); p != nil && !p.dead() {
		return nil
	}
	w.release()
	session := w.session()
	if err := w.clock.Sleep(w.ctx, time.UnixMilli(session.NotBeforeTs).Sub(w.clock.Now())); err != nil {
		return err
	}
	if err := w.acquire(w.ctx); err != nil {
		return err
	}
	if w.crashedReopening >= maxFailures-1 {
		session.Conversation = ""
	}
	launch, err := w.host.Launch(w.ctx, session, w.permit)
	var p *process
	if err == nil {
		p, err = open(w.ctx, launch, session)
	}
	if errors.Is(err, errCrashedReopening) {
		w.crashedReopening++
	}
	if err != nil {
		<-w.slots
		return err
	}
	w.crashedReopening = 0
	w.process.Store(p)
	return nil
}

func (w *worker) permit(ctx context.Context, request Request) bool {
	p := w.process.Load()
	return p != nil && p.client.permit(ctx, request)
}

func (w *worker) run(turn state.Turn) error {
	if err := w.ensure(); err != nil {
		return err
	}
	w.busy.Store(true)
	defer w.busy.Store(false)
	p, session := w.process.Load(), w.session()
	ctx, cancel := context.WithCancel(w.ctx)
	var attending sync.WaitGroup
	attending.Go(func() { w.host.Attend(ctx, session, turn) })
	stopAttending := func() {
		cancel()
		attending.Wait()
	}
	defer stopAttending()

	prompt := w.host.Compose(ctx, session, turn)
	forgot, queued, err := w.begin(turn, p.conversation)
	if err != nil || !queued {
		return err
	}
	if turn.Started {
		prompt.Text = RepeatNote + "\n" + prompt.Text
	}
	if forgot {
		prompt.Text = ForgotNote + "\n" + prompt.Text
	}
	answer, err := p.prompt(ctx, prompt, func(ctx context.Context, request Request) bool {
		return w.host.Permit(ctx, w.session(), turn, request)
	})
	if stopAttending(); err != nil {
		return err
	}
	return w.complete(turn, answer)
}

func (w *worker) complete(turn state.Turn, answer string) error {
	return w.store.Update(func(tx *state.Tx) error {
		if tx.Dequeue(w.id, turn.Number) {
			w.finish(tx, turn, Outcome{Answer: answer})
		}
		return nil
	})
}

// begin records that the agent is about to see a turn, unless the turn or the worker was stopped meanwhile.
func (w *worker) begin(turn state.Turn, conversation string) (forgot, queued bool, err error) {
	err = w.store.Update(func(tx *state.Tx) error {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		queued = state.Turns.Edit(tx, state.TurnKey(w.id, turn.Number), func(t *state.Turn) { t.Started = true })
		state.Sessions.Edit(tx, state.KeyOf(w.id), func(s *state.Session) {
			forgot = s.Forgot || (s.Conversation != "" && s.Conversation != conversation)
			s.Conversation, s.Forgot = conversation, forgot
		})
		return nil
	})
	return forgot, queued, err
}

func (w *worker) finish(tx *state.Tx, turn state.Turn, outcome Outcome) {
	var session state.Session
	state.Sessions.Edit(tx, state.KeyOf(w.id), func(s *state.Session) {
		s.Forgot, s.LastError = s.Forgot && outcome.Failure != "", outcome.Failure
		session = *s
	})
	w.host.Finish(tx, session, turn, outcome)
	tx.After(func() {
		w.busy.Store(false)
		w.announce(w.id, turn.Number, outcome)
	})
}

// fail counts a failure against a turn, sets it aside at the third, and pauses before the next try.
func (w *worker) fail(turn state.Turn, cause error) {
	w.release()
	reason := w.store.Redact(cause.Error())
	w.log.Warn("a turn failed", "session", w.id, "attempt", turn.Failures+1, "error", reason)
	err := w.store.Update(func(tx *state.Tx) error {
		queued := state.Turns.Edit(tx, state.TurnKey(w.id, turn.Number), func(t *state.Turn) {
			if t.Failures++; isFinal(cause) {
				t.Failures = maxFailures
			}
			turn = *t
		})
		state.Sessions.Edit(tx, state.KeyOf(w.id), func(s *state.Session) { s.LastError = reason })
		if queued && turn.Failures >= maxFailures {
			tx.PutAside(w.id, turn, reason)
			w.finish(tx, turn, Outcome{Failure: reason})
		}
		return nil
	})
	if err != nil || turn.Failures < maxFailures {
		policy := backoff.Policy{Clock: w.clock, First: w.limits.Retry, Longest: time.Minute}
		_ = policy.Wait(w.ctx, turn.Failures, cause)
	}
}
