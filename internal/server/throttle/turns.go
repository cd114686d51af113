package throttle

import (
	"context"
	"sync"
	"time"
)

// Turns lets each key work on a number of things at once. The rest of its work waits in line, where
// it costs next to nothing and is in nobody else's way.
type Turns struct {
	limit   int
	maxWait time.Duration

	mu    sync.Mutex
	lines map[string]*line
}

// line is the work of one key.
type line struct {
	working chan struct{} // has an element for each turn that is held
	users   int           // working, waiting or paused; guarded by Turns.mu
}

// NewTurns returns turns for which nobody waits longer than maxWait.
func NewTurns(limit int, maxWait time.Duration) *Turns {
	return &Turns{limit: limit, maxWait: maxWait, lines: map[string]*line{}}
}

// turn is the context of one piece of work, which uses it from one goroutine at a time.
type turn struct {
	context.Context
	line    *line
	maxWait time.Duration
	held    bool
}

type turnKey struct{}

func (t *turn) Value(key any) any {
	if key == (turnKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// Do calls work in the key's turn, unless that does not come in time.
func (ts *Turns) Do(ctx context.Context, key string, work func(context.Context)) (done bool) {
	t := &turn{Context: ctx, line: ts.join(key), maxWait: ts.maxWait}
	defer ts.leave(key)
	defer t.release()

	t.take()
	if !t.held {
		return false
	}

	work(t)
	return true
}

// Pause gives up the context's turn, if it has one, for a wait that costs nothing. Resume waits
// for a new turn; work that was begun goes on even if none comes.
func Pause(ctx context.Context) (resume func()) {
	t, ok := ctx.Value(turnKey{}).(*turn)
	if !ok {
		return func() {}
	}
	t.release()
	return t.take
}

func (ts *Turns) join(key string) *line {
	ts.mu.Lock()
	defer ts.mu.Unlock()

	l := ts.lines[key]
	if l == nil {
		l = &line{working: make(chan struct{}, ts.limit)}
		ts.lines[key] = l
	}
	l.users++
	return l
}

func (ts *Turns) leave(key string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()

	l := ts.lines[key]
	l.users--
	if l.users == 0 {
		delete(ts.lines, key)
	}
}

// take waits for a turn, and sets held if one comes in time.
func (t *turn) take() {
	// Usually a turn is free, and no timer is needed.
	select {
	case t.line.working <- struct{}{}:
		t.held = true
		return
	default:
	}

	select {
	case t.line.working <- struct{}{}:
		t.held = true
	case <-t.Done():
	case <-time.After(t.maxWait):
	}
}

func (t *turn) release() {
	if t.held {
		t.held = false
		<-t.line.working
	}
}
