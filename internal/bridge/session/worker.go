package session

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

// longestPause bounds the wait before a failed turn is tried again.
const longestPause = time.Minute

// The notes that can precede a turn.
const (
	RepeatNote = "[Repeat: this message was interrupted before you finished with it. Check what is already done.]"
	ForgotNote = "[Your earlier conversation could not be restored, so its history is gone. This is a new one.]"
)

// worker gives one session's turns to its agent, which it starts and stops as needed.
type worker struct {
	id      string
	host    Host
	queue   queue
	slots   slots
	waiters *waiters
	clock   clock.Clock
	retry   backoff.Policy
	maxIdle time.Duration
	log     *slog.Logger

	// woken holds a token while the queue may have changed.
	woken chan struct{}
	// started, if set, gets the result of starting the agent before any turn.
	started chan error

	ctx       context.Context
	interrupt context.CancelFunc
	// agent is set while the worker holds a slot.
	agent atomic.Pointer[agent]
	busy  atomic.Bool
	// crashedRestores counts the processes in a row that died while restoring the conversation.
	crashedRestores int
}

func (w *worker) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

func (w *worker) alive() bool {
	a := w.agent.Load()
	return a != nil && !a.dead()
}

// serve runs turns until there are none and the process is gone, or until it is interrupted.
func (w *worker) serve() {
	defer w.stopAgent()

	if w.started != nil {
		w.started <- w.startAgent()
		w.started = nil
	}

	for w.ctx.Err() == nil {
		// The token is taken before the queue is read, so that a later turn leaves a new one.
		select {
		case <-w.woken:
		default:
		}

		turn, queued := w.queue.next()
		if queued {
			w.attempt(turn)
			continue
		}

		woken := w.idle()
		if !woken {
			return
		}
	}
}

// idle waits for more turns, and reports whether it was woken for one.
func (w *worker) idle() bool {
	a := w.agent.Load()
	if a == nil {
		return false
	}

	select {
	case <-w.woken:
		return true
	case handover := <-w.slots.wanted:
		w.agent.Store(nil)
		a.stop()
		close(handover)
	case <-w.clock.After(w.maxIdle):
	case <-a.conn.Done():
	case <-w.ctx.Done():
	}
	return false
}

// attempt runs a turn once. If that fails, it records why and pauses before the next try.
func (w *worker) attempt(turn state.Turn) {
	cause := w.run(turn)
	if errors.Is(cause, ErrOver) && turn.Started {
		cause = w.queue.complete(turn, "")
	}
	if cause == nil || w.ctx.Err() != nil {
		return
	}

	w.stopAgent()
	reason := w.queue.store.Redact(cause.Error())
	w.log.Warn("a turn failed", "session", w.id, "attempt", turn.Failures+1, "error", reason)

	failures, err := w.queue.fail(turn, reason, isFinal(cause))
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

	answer, queued, err := w.prompt(turn)
	if err != nil || !queued {
		return err
	}
	return w.queue.complete(turn, answer)
}

// prompt gives a turn to the agent, unless it has left the queue meanwhile.
func (w *worker) prompt(turn state.Turn) (answer string, queued bool, err error) {
	a := w.agent.Load()
	session := w.queue.session()

	var attending sync.WaitGroup
	defer attending.Wait()
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	attending.Go(func() { w.host.Attend(ctx, session, turn) })

	prompt := w.host.Compose(ctx, session, turn)
	forgot, queued, err := w.queue.begin(ctx, turn, string(a.conversation))
	if err != nil || !queued {
		return "", false, err
	}
	if turn.Started {
		prompt.Text = RepeatNote + "\n" + prompt.Text
	}
	if forgot {
		prompt.Text = ForgotNote + "\n" + prompt.Text
	}

	// The session is read again for each request, since its owner can change in mid-turn.
	permit := func(ctx context.Context, request Request) bool {
		return w.host.Permit(ctx, w.queue.session(), turn, request)
	}
	answer, err = a.prompt(ctx, prompt, permit)
	return answer, true, err
}

func (w *worker) finished(turn state.Turn, outcome Outcome) {
	w.busy.Store(false)
	w.waiters.announce(state.TurnKey(w.id, turn.Number), outcome)
}

// startAgent gives the session a live process with its conversation open, unless it has one.
func (w *worker) startAgent() error {
	if w.alive() {
		return nil
	}
	w.stopAgent()

	session := w.queue.session()
	delay := time.UnixMilli(session.NotBeforeTs).Sub(w.clock.Now())
	if err := w.clock.Sleep(w.ctx, delay); err != nil {
		return err
	}
	if err := w.slots.acquire(w.ctx); err != nil {
		return err
	}

	// A conversation that keeps crashing its agent is given up before the turn's last try.
	if w.crashedRestores >= maxFailures-1 {
		session.Conversation = ""
	}
	a, err := w.launch(session)
	if errors.Is(err, errCrashedRestoring) {
		w.crashedRestores++
	}
	if err != nil {
		w.slots.release()
		return err
	}

	w.crashedRestores = 0
	w.agent.Store(a)
	return nil
}

func (w *worker) launch(session state.Session) (*agent, error) {
	client := &client{}
	launch, err := w.host.Launch(w.ctx, session, client.permit)
	if err != nil {
		return nil, err
	}
	client.approved = launch.Approved
	return openAgent(w.ctx, client, launch, session)
}

func (w *worker) stopAgent() {
	a := w.agent.Swap(nil)
	if a != nil {
		a.stop()
		w.slots.release()
	}
}
