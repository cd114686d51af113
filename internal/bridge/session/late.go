package session

import (
	"strings"
	"time"

	"agentgram/internal/bridge/state"
)

// Nothing marks the end of what an agent writes after its turn, so a pause has to. An agent that
// says that it is still at work gets the longer one.
const (
	latePause         = 1500 * time.Millisecond
	latePauseThinking = 30 * time.Second
)

// audience works out who hears what a process writes or asks between turns.
type audience struct {
	// latest is the latest turn whose answer went to a chat, or else just the latest.
	latest       state.Turn
	severalChats bool
	untrusted    bool
}

func (a *audience) add(turn state.Turn) {
	a.untrusted = a.untrusted || turn.Untrusted
	if turn.AutoReply && a.latest.AutoReply && !turn.From.SameChat(a.latest.From) {
		a.severalChats = true
	}
	if turn.AutoReply || !a.latest.AutoReply {
		a.latest = turn
	}
}

// turn stands for whichever of the process's turns left the work running. So it is trusted only if
// they all were, and it is the owner's if they came from several chats.
func (a *audience) turn(session state.Session) state.Turn {
	turn := a.latest
	turn.Untrusted = a.untrusted
	if a.severalChats && session.Owner != nil && !session.Owner.SameChat(turn.From) {
		turn.From = session.Owner.Address
		turn.Ref = ""
	}
	return turn
}

// idle waits for more turns, and reports whether it was woken for one. Meanwhile it passes on
// what the agent still writes.
func (w *worker) idle() bool {
	a := w.agent.Load()
	if a == nil {
		return false
	}

	for {
		waits := w.idleWaits(a)
		select {
		case <-w.woken:
			return true
		case <-a.client.pulse.changed:
		case <-waits.lookAgain:
		case <-waits.paused:
			w.relay(a, a.client.turn.Load())
		case handover := <-waits.wanted:
			w.agent.Store(nil)
			w.endAgent(a)
			close(handover)
			return false
		case <-waits.pressed:
			return false
		case <-waits.expired:
			return false
		case <-a.conn.Done():
			return false
		case <-w.ctx.Done():
			return false
		}
	}
}

// idleWaits are what a worker between turns waits for. Those that do not apply are nil.
type idleWaits struct {
	paused, lookAgain, expired <-chan time.Time
	wanted                     <-chan chan struct{}
	pressed                    <-chan struct{}
}

// idleWaits lets work in the background keep its process, until it has long been silent and
// another session needs the place.
func (w *worker) idleWaits(a *agent) idleWaits {
	work := a.client.pulse.current()
	silence := a.client.pulse.silence()
	turn := a.client.turn.Load()
	unsent := turn != nil && turn.hasText()

	switch {
	case unsent && work.thinking && work.requests == 0:
		return idleWaits{paused: w.clock.After(latePauseThinking)}
	case unsent:
		return idleWaits{paused: w.clock.After(latePause)}
	case !work.any():
		return idleWaits{wanted: w.slots.wanted, expired: w.clock.After(w.limits.Idle)}
	case silence < w.limits.Silence:
		return idleWaits{lookAgain: w.clock.After(w.limits.Silence - silence)}
	}
	return idleWaits{pressed: w.slots.pressed}
}

// relay passes on what an agent has written since a turn ended.
func (w *worker) relay(a *agent, ended *openTurn) {
	text, err := a.takeText(ended)
	if err == nil && strings.TrimSpace(text) != "" {
		w.tell(a.audience.turn(w.queue.session()), text)
	}
}

// endAgent stops a process, and tells its chat what would otherwise be lost with it.
func (w *worker) endAgent(a *agent) {
	tasks := a.client.pulse.current().tasks
	a.stop()
	if turn := a.client.turn.Load(); turn != nil {
		w.relay(a, turn)
	}

	if tasks > 0 && !w.stopped.Load() {
		w.tell(a.audience.turn(w.queue.session()),
			"The agent's process has ended, and with it the work that it had running in the background.")
	}
}
