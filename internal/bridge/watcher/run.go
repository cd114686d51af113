package watcher

import (
	"context"
	"sync"
	"time"
)

// Health is how a watcher's last fetch went.
type Health struct {
	LastPollTs int64
	LastError  string
}

// run is one watcher, from a start to the next change of its settings.
type run struct {
	stop context.CancelFunc
	done chan struct{}

	mu       sync.Mutex
	health   Health
	failures int
}

func (r *run) end() {
	r.stop()
	<-r.done
}

func (r *run) current() Health {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.health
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

	r.health = Health{LastPollTs: at.UnixMilli(), LastError: problem}
	r.failures++
	return r.failures
}
