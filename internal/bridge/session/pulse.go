package session

import (
	"encoding/json"
	"sync"
	"time"

	"agentgram/internal/clock"
)

// The protocol has no word for work that outlasts a turn. Claude's adapter passes these events of
// Claude Code on, if it is asked for them.
const (
	ClaudeEventMethod = "_claude/sdkMessage"
	ClaudeTasksEvent  = "background_tasks_changed"
	ClaudeStateEvent  = "session_state_changed"
)

// pulse is an agent's signs of life, in a turn and after it.
type pulse struct {
	clock clock.Clock
	// changed holds a token when there has been a sign since it was last taken.
	changed chan struct{}

	mu    sync.Mutex
	heard time.Time
	work  work
}

// work is what an agent is known to be doing.
type work struct {
	// tasks counts its commands and subagents in the background.
	tasks int
	// requests counts its open permission requests.
	requests int
	// thinking means that its model is at work, which a task's end can cause without a turn.
	thinking bool
}

func (w work) any() bool { return w != work{} }

func newPulse(clock clock.Clock) *pulse {
	return &pulse{clock: clock, changed: make(chan struct{}, 1), heard: clock.Now()}
}

// beat notes a sign of life.
func (p *pulse) beat() { p.change(func(*work) {}) }

func (p *pulse) change(edit func(*work)) {
	p.mu.Lock()
	defer p.mu.Unlock()

	edit(&p.work)
	p.heard = p.clock.Now()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// asking notes an open request, until done is called.
func (p *pulse) asking() (done func()) {
	p.change(func(w *work) { w.requests++ })
	return func() { p.change(func(w *work) { w.requests-- }) }
}

func (p *pulse) hearClaude(params json.RawMessage) {
	var event struct {
		Message struct {
			Subtype string
			State   string
			// An ambient task only watches something, and never ends.
			Tasks []struct{ Ambient bool }
		}
	}
	if err := json.Unmarshal(params, &event); err != nil {
		return
	}

	tasks := 0
	for _, task := range event.Message.Tasks {
		if !task.Ambient {
			tasks++
		}
	}

	switch event.Message.Subtype {
	case ClaudeTasksEvent:
		p.change(func(w *work) { w.tasks = tasks })
	case ClaudeStateEvent:
		p.change(func(w *work) { w.thinking = event.Message.State != "idle" })
	}
}

func (p *pulse) current() work {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.work
}

// silence is the time since the last sign. An agent that waits for a person is not silent.
func (p *pulse) silence() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.work.requests > 0 {
		return 0
	}
	return p.clock.Since(p.heard)
}
