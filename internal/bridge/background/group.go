// Package background owns the goroutines that last as long as the bridge does.
package background

import (
	"context"
	"sync"
)

// Group runs work until it is stopped, and can wait for it to end.
type Group struct {
	ctx  context.Context
	stop context.CancelFunc

	// stopping keeps work from starting once Wait may have begun.
	stopping sync.RWMutex
	running  sync.WaitGroup
}

// NewGroup returns a group that accepts work.
func NewGroup() *Group {
	ctx, stop := context.WithCancel(context.Background())
	return &Group{ctx: ctx, stop: stop}
}

// Context ends when the group is stopped.
func (g *Group) Context() context.Context { return g.ctx }

// Go starts work, and reports whether it did. A stopped group starts none.
func (g *Group) Go(work func(context.Context)) bool {
	g.stopping.RLock()
	defer g.stopping.RUnlock()

	if g.ctx.Err() != nil {
		return false
	}
	g.running.Go(func() { work(g.ctx) })
	return true
}

// Stop asks all work to end.
func (g *Group) Stop() {
	g.stopping.Lock()
	defer g.stopping.Unlock()
	g.stop()
}

// Wait returns once all work has ended.
func (g *Group) Wait() { g.running.Wait() }
