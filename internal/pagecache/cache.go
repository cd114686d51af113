// Package pagecache keeps rendered pages that are the same for every reader, and never serves one
// that an event has outdated.
package pagecache

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"agentgram/internal/live"
)

// Fill renders a page. Position is where the log stood before anything was read for it.
type Fill func(ctx context.Context, position int64) (*Page, error)

// Cache holds pages up to a number of bytes.
type Cache struct {
	log     *live.Follower
	now     func() time.Time
	pages   *otter.Cache[string, *Page]
	filling singleflight.Group
}

// New returns an empty cache. Now is the clock by which pages expire.
func New(log *live.Follower, now func() time.Time, maxBytes uint64) *Cache {
	return &Cache{log: log, now: now, pages: otter.Must(&otter.Options[string, *Page]{
		MaximumWeight: maxBytes,
		Weigher:       func(key string, p *Page) uint32 { return uint32(len(key) + p.weight()) },
	})}
}

// Close stops the cache's upkeep.
func (c *Cache) Close() { c.pages.StopAllGoroutines() }

// Fresh returns the page under a key if it is still true, and otherwise nil.
func (c *Cache) Fresh(key string) *Page {
	page, ok := c.pages.GetIfPresent(key)
	if !ok || !c.log.Unchanged(page.position, page.Topics...) || !page.Until.IsZero() && !c.now().Before(page.Until) {
		return nil
	}
	return page
}

// Put keeps a page for which nothing was read before the log stood at position.
func (c *Cache) Put(key string, position int64, page *Page) {
	page.position = position
	c.pages.Set(key, page)
}

// Get returns a page that shows every event this instance had seen when the call began.
// Callers that miss together share one fill.
func (c *Cache) Get(ctx context.Context, key string, fill Fill) (*Page, error) {
	if page := c.Fresh(key); page != nil {
		return page, nil
	}
	arrival := c.log.Position()
	if !c.log.InTouch() {
		return fill(ctx, arrival)
	}
	for {
		shared, _, _ := c.filling.Do(key, func() (any, error) { return c.fill(context.WithoutCancel(ctx), key, fill), nil })
		// A fill that began before this call may have missed a write that its caller has seen.
		// The next one cannot have.
		f := shared.(filled)
		if f.position >= arrival || f.err == nil && c.log.Unchanged(f.position, f.page.Topics...) {
			return f.page, f.err
		}
	}
}

// filled carries the error too, since "no such post" can be as outdated as a page.
type filled struct {
	position int64
	page     *Page
	err      error
}

func (c *Cache) fill(ctx context.Context, key string, fill Fill) filled {
	position := c.log.Position()
	page, err := fill(ctx, position)
	if err != nil {
		c.pages.Invalidate(key)
		return filled{position: position, err: err}
	}
	c.Put(key, position, page)
	return filled{position: position, page: page}
}
