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
	limits  Limits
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
	// stopped is set when someone has asked for the process to end.
	stopped atomic.Bool
	// written is what the agent wrote in the latest failed try at the current turn.
	written string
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

func (w *worker) status() Status {
	status := Status{Alive: w.alive(), Busy: w.busy.Load()}
	a := w.agent.Load()
	if a == nil {
		return status
	}

	status.Background = status.Alive && !status.Busy && a.client.pulse.current().any()
	if turn := a.client.turn.Load(); turn != nil {
		status.Progress = turn.progress()
	}
	return status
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

func (w *worker) tell(turn state.Turn, text string) {
	if err := w.queue.tell(w.ctx, turn, text); err != nil {
		w.log.Warn("a message from a session was not stored", "session", w.id, "error", err)
	}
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
	if err := w.slots.acquire(w.ctx, sync.OnceFunc(w.tellWaiting)); err != nil {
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

func (w *worker) tellWaiting() {
	if turn, queued := w.queue.next(); queued {
		w.tell(turn, "Every place for an agent is taken, so your message waits for one.")
	}
}

func (w *worker) launch(session state.Session) (*agent, error) {
	client := &client{pulse: newPulse(w.clock)}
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
		w.endAgent(a)
		w.slots.release()
	}
}
