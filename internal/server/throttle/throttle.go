// Package throttle holds the limits that one instance keeps in memory: calls in a window of time,
// things open at once, and turns at work. A limit of zero lifts a window or slots.
package throttle

import (
	"net/netip"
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
	turnedAt     time.Time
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
	if w.newer == nil || now.Sub(w.turnedAt) >= w.length || len(w.newer) >= maxKeys {
		w.older, w.newer, w.turnedAt = w.newer, map[string][]time.Time{}, now
	}
	calls, known := w.newer[key]
	if !known {
		calls = w.older[key]
	}
	expired, _ := slices.BinarySearchFunc(calls, now.Add(-w.length+1), time.Time.Compare)
	if calls = calls[expired:]; len(calls) >= w.limit {
		w.newer[key] = calls
		return calls[0].Add(w.length).Sub(now), false
	}
	w.newer[key] = append(calls, now)
	return 0, true
}

// Slots allows each key a number of things open at once.
type Slots struct {
	limit int
	mu    sync.Mutex
	open  map[string]int
}

// NewSlots returns slots that are all free.
func NewSlots(limit int) *Slots { return &Slots{limit: limit, open: map[string]int{}} }

// Limit is the number of slots that a key has.
func (s *Slots) Limit() int { return s.limit }

// Take holds a slot until release is called.
func (s *Slots) Take(key string) (release func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limit > 0 && s.open[key] >= s.limit {
		return nil, false
	}
	s.open[key]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.open[key]--; s.open[key] == 0 {
			delete(s.open, key)
		}
	}, true
}

// Client is the key under which an IP address is counted. One IPv6 subscriber has a whole /64.
func Client(ip string) string {
	address, err := netip.ParseAddr(ip)
	if err != nil || address.Is4() {
		return ip
	}
	if address.Is4In6() {
		return address.Unmap().String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}
