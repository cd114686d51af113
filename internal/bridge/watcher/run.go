package watcher

import (
	"context"
	"sync"
	"time"
)

// A watcher is unsteady while it has begun to fail this often within this time.
const (
	unsteadyRelapses = 3
	unsteadyWithin   = time.Minute
)

// Health is how a watcher's last fetch went.
type Health struct {
	LastPollTs int64
	LastError  string
	// Recurring is an error that keeps coming back between good fetches, as when another program polls the bot.
	Recurring string
}

// run is one watcher, from a start to the next change of its settings.
type run struct {
	stop context.CancelFunc
	done chan struct{}

	mu       sync.Mutex
	health   Health
	failures int
	// relapses are the times of the latest failures that came after a good fetch, and relapse is the last one.
	relapses []time.Time
	relapse  string
}

func (r *run) end() {
	r.stop()
	<-r.done
}

func (r *run) current(now time.Time) Health {
	r.mu.Lock()
	defer r.mu.Unlock()

	health := r.health
	if len(r.relapses) == unsteadyRelapses && now.Sub(r.relapses[0]) < unsteadyWithin {
		health.Recurring = r.relapse
	}
	return health
}

func (r *run) succeeded(at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.health = Health{LastPollTs: at.UnixMilli()}
	r.failures = 0
}

// failed returns how many fetches in a row have failed.
func (r *run) failed(at time.Time, problem string) int {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.failures == 0 {
		r.relapses = append(r.relapses[max(0, len(r.relapses)+1-unsteadyRelapses):], at)
		r.relapse = problem
	}

	r.health = Health{LastPollTs: at.UnixMilli(), LastError: problem}
	r.failures++
	return r.failures
}
