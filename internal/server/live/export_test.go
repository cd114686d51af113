package live

import "time"

// StayInTouch keeps a stalled machine from putting the follower out of touch, which bypasses caches.
func (f *Follower) StayInTouch() { f.staleAfter.Store(int64(time.Hour)) }
