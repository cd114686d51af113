package throttle

import (
	"context"
	"sync"
	"time"
)

// Turns lets each key work on a number of things at once. The rest of its work waits in line, where
// it costs next to nothing and is in nobody else's way.
type Turns struct {
	limit    int
	patience time.Duration

	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	working chan struct{}
	members int // guarded by Turns.mu
}

// NewTurns returns turns for which nobody waits longer than patience.
func NewTurns(limit int, patience time.Duration) *Turns {
	return &Turns{limit: limit, patience: patience, lines: map[string]*line{}}
}

// turn is the context of one piece of work, which uses it from one goroutine at a time.
type turn struct {
	context.Context
	line     *line
	patience time.Duration
	held     bool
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
	t := &turn{Context: ctx, line: ts.join(key), patience: ts.patience}
	defer ts.leave(key)
	defer t.give()
	if t.take(); !t.held {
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
	t.give()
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
	l.members++
	return l
}

func (ts *Turns) leave(key string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	l := ts.lines[key]
	if l.members--; l.members == 0 {
		delete(ts.lines, key)
	}
}

func (t *turn) take() {
	select {
	case t.line.working <- struct{}{}: // the usual case, which needs no timer
	default:
		select {
		case t.line.working <- struct{}{}:
		case <-t.Done():
			return
		case <-time.After(t.patience):
			return
		}
	}
	t.held = true
}

func (t *turn) give() {
	if t.held {
		t.held = false
		<-t.line.working
	}
}
