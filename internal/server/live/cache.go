package live

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
)

// Validity says what outdates a cached value. Embed it in the value.
type Validity struct {
	Topics []Topic
	Until  time.Time // when time alone outdates it; zero for never

	position int64
}

// Terms lets a Cache reach the Validity inside a value.
func (v *Validity) Terms() *Validity { return v }

// Cacheable is a pointer to a value that embeds Validity, and knows its size in bytes.
type Cacheable interface {
	Terms() *Validity
	Weight() int
}

// Fill reads a value. Position is where the log stood before anything was read for it.
type Fill[V any] func(ctx context.Context, position int64) (V, error)

// Cache keeps what is the same for every reader, up to a number of bytes. It is never stale: each
// hit is checked against the log, so a fill that raced an event is not served again.
type Cache[V Cacheable] struct {
	log     *Follower
	values  *otter.Cache[string, V]
	filling singleflight.Group
}

// NewCache returns an empty cache.
func NewCache[V Cacheable](log *Follower, maxBytes uint64) *Cache[V] {
	const overhead = 512
	return &Cache[V]{log: log, values: otter.Must(&otter.Options[string, V]{
		MaximumWeight: maxBytes,
		Weigher:       func(key string, value V) uint32 { return uint32(overhead + len(key) + value.Weight()) },
	})}
}

// Close stops the cache's upkeep.
func (c *Cache[V]) Close() { c.values.StopAllGoroutines() }

// Fresh returns the value under a key if it is still true.
func (c *Cache[V]) Fresh(key string) (value V, ok bool) {
	value, ok = c.values.GetIfPresent(key)
	if !ok {
		return value, false
	}

	v := value.Terms()
	expired := !v.Until.IsZero() && !c.log.store.Now().Before(v.Until)
	return value, !expired && c.log.Unchanged(v.position, v.Topics...)
}

// Put keeps a value for which nothing was read before the log stood at position.
func (c *Cache[V]) Put(key string, position int64, value V) {
	value.Terms().position = position
	c.values.Set(key, value)
}

// Get returns a value that shows every event this instance had seen when the call began.
// Callers that miss together share one fill.
func (c *Cache[V]) Get(ctx context.Context, key string, fill Fill[V]) (V, error) {
	if value, ok := c.Fresh(key); ok {
		return value, nil
	}
	arrival := c.log.Position()
	if !c.log.InTouch() {
		return fill(ctx, arrival)
	}
	for {
		shared, _, _ := c.filling.Do(key, func() (any, error) {
			return c.fill(context.WithoutCancel(ctx), key, fill), nil
		})
		// A fill that began before this call may have missed a write that its caller has seen.
		// The next one cannot have.
		f := shared.(filled[V])
		if f.position >= arrival {
			return f.value, f.err
		}
		if f.err == nil && c.log.Unchanged(f.position, f.value.Terms().Topics...) {
			return f.value, nil
		}
	}
}

// filled carries the error too, since "no such post" can be as outdated as a value.
type filled[V any] struct {
	position int64
	value    V
	err      error
}

func (c *Cache[V]) fill(ctx context.Context, key string, fill Fill[V]) filled[V] {
	position := c.log.Position()
	value, err := fill(ctx, position)
	if err != nil {
		c.values.Invalidate(key)
		return filled[V]{position: position, err: err}
	}
	c.Put(key, position, value)
	return filled[V]{position: position, value: value}
}
