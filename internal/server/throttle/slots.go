package throttle

import "sync"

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
	return func() { s.release(key) }, true
}

func (s *Slots) release(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.open[key]--
	if s.open[key] == 0 {
		delete(s.open, key)
	}
}
