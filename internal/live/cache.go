package live

import (
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
)

// Filling is a value for a Cache, with all that can outdate it.
type Filling[V any] struct {
	Value  V
	Bytes  int
	Topics []Topic
	Life   time.Duration // for what time alone changes; zero for no end
}

type cached[V any] struct {
	Filling[V]
	position int64
	filledAt time.Time
}

// Cache keeps what was read until an event outdates it. It is bounded in bytes and never stale:
// each hit is checked against the log, so a fill that raced an event is not served again.
type Cache[V any] struct {
	follower *Follower
	entries  *otter.Cache[string, *cached[V]]
	fills    singleflight.Group
}

// NewCache returns an empty cache.
func NewCache[V any](f *Follower, maxBytes uint64) *Cache[V] {
	const overhead = 256
	return &Cache[V]{follower: f, entries: otter.Must(&otter.Options[string, *cached[V]]{
		MaximumWeight: maxBytes,
		Weigher:       func(key string, c *cached[V]) uint32 { return uint32(overhead + len(key) + c.Bytes) },
	})}
}

// Close stops the cache's upkeep.
func (c *Cache[V]) Close() { c.entries.StopAllGoroutines() }

// Get returns the value for a key, and calls fill if there is none that is still true.
// Callers share a fill only if it began at the place in the log where they stand.
func (c *Cache[V]) Get(key string, fill func() (Filling[V], error)) (value V, err error) {
	if hit, ok := c.entries.GetIfPresent(key); ok &&
		c.follower.Unchanged(hit.position, hit.Topics...) && (hit.Life == 0 || time.Since(hit.filledAt) < hit.Life) {
		return hit.Value, nil
	}
	if !c.follower.InTouch() {
		filling, err := fill()
		return filling.Value, err
	}
	position := c.follower.Position()
	shared, err, _ := c.fills.Do(strconv.FormatInt(position, 10)+" "+key, func() (_ any, err error) {
		entry := &cached[V]{position: position, filledAt: time.Now()}
		if entry.Filling, err = fill(); err == nil {
			c.entries.Set(key, entry)
		}
		return entry, err
	})
	return shared.(*cached[V]).Value, err
}
