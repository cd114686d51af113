// Package attached serves the sessions that the bridge did not start. They run elsewhere, and
// fetch their turns.
package attached

import (
	"maps"
	"sync"
	"time"

	"agentgram/internal/clock"
)

// forgetAfter is how long a session that has stopped fetching stays known.
const forgetAfter = time.Hour

// Listeners are the attached sessions that have fetched lately. Most are never bound to anything,
// so they are not stored.
type Listeners struct {
	clock clock.Clock

	mu  sync.Mutex
	all map[string]*listener
}

type listener struct {
	cwd string
	// used is when it last came back from doing something else, and seen when it last asked.
	used, seen time.Time
	arrived    chan struct{}
}

// NewListeners returns an empty list.
func NewListeners(clock clock.Clock) *Listeners {
	return &Listeners{clock: clock, all: map[string]*listener{}}
}

// listen returns a channel that closes when the session next gets a turn.
func (ls *Listeners) listen(id, cwd string) <-chan struct{} {
	ls.mu.Lock()
	defer ls.mu.Unlock()

	l := ls.all[id]
	if l == nil {
		l = &listener{arrived: make(chan struct{})}
		ls.all[id] = l
	}

	l.seen = ls.clock.Now()
	if cwd != "" {
		l.cwd = cwd
		l.used = l.seen
	}
	return l.arrived
}

// Notify tells a session that is waiting that it has a turn.
func (ls *Listeners) Notify(id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()

	if l := ls.all[id]; l != nil {
		close(l.arrived)
		l.arrived = make(chan struct{})
	}
}

// Known reports whether a session has fetched lately.
func (ls *Listeners) Known(id string) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.all[id] != nil
}

// LatestIn returns the session most recently used in a directory, or "".
func (ls *Listeners) LatestIn(cwd string) string {
	ls.mu.Lock()
	defer ls.mu.Unlock()

	var latest string
	var used time.Time
	for id, l := range ls.all {
		if l.cwd == cwd && l.used.After(used) {
			latest = id
			used = l.used
		}
	}
	return latest
}

// ForgetIdle drops the sessions that have stopped fetching.
func (ls *Listeners) ForgetIdle() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.DeleteFunc(ls.all, func(_ string, l *listener) bool { return ls.clock.Since(l.seen) > forgetAfter })
}
