package throttle

import (
	"slices"
	"sync"
	"time"
)

// Window allows each key a number of calls in any stretch of time of one length.
type Window struct {
	limit  int
	length time.Duration
	now    func() time.Time

	mu sync.Mutex
	// Keys move from older to newer when they call, so dropping older forgets only the idle ones.
	newer, older map[string][]time.Time
	rotatedAt    time.Time
}

// maxKeys bounds memory under a flood from many addresses, by forgetting the idle ones early.
const maxKeys = 100_000

// NewWindow returns a window in which nothing has been counted.
func NewWindow(limit int, length time.Duration, now func() time.Time) *Window {
	return &Window{limit: limit, length: length, now: now}
}

// Limit is the number of calls that the window allows.
func (w *Window) Limit() int { return w.limit }

// Allow counts a call, or says how long until one would be allowed.
func (w *Window) Allow(key string) (retryAfter time.Duration, ok bool) {
	if w.limit == 0 {
		return 0, true
	}

	w.mu.Lock()
	defer w.mu.Unlock()

	now := w.now()
	w.rotateIfDue(now)
	calls := w.recentCalls(key, now)

	if len(calls) >= w.limit {
		w.newer[key] = calls
		return calls[0].Add(w.length).Sub(now), false
	}

	w.newer[key] = append(calls, now)
	return 0, true
}

// Refund takes back the key's latest call.
func (w *Window) Refund(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()

	if calls := w.recentCalls(key, w.now()); len(calls) > 0 {
		w.newer[key] = calls[:len(calls)-1]
	}
}

func (w *Window) rotateIfDue(now time.Time) {
	if now.Before(w.rotatedAt) { // the clock was set back, so the times that are kept mean nothing
		w.newer = nil
	}
	if w.newer == nil || now.Sub(w.rotatedAt) >= w.length || len(w.newer) >= maxKeys {
		w.older = w.newer
		w.newer = map[string][]time.Time{}
		w.rotatedAt = now
	}
}

// recentCalls returns the times of the key's calls that still count, oldest first.
func (w *Window) recentCalls(key string, now time.Time) []time.Time {
	calls, known := w.newer[key]
	if !known {
		calls = w.older[key]
	}

	oldest := now.Add(-w.length + time.Nanosecond)
	expired, _ := slices.BinarySearchFunc(calls, oldest, time.Time.Compare)
	return calls[expired:]
}
