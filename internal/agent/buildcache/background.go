package buildcache

import (
	"context"
	"log/slog"
	"sync"

	"agentgram/internal/agent/packages"
)

// Filler fills a cache in the sandbox.
type Filler interface {
	FillBuildCache(ctx context.Context, source Source) error
}

// Background fills caches while tasks go on, so that no claim and no command waits for one. The zero value is ready,
// and safe for concurrent use.
type Background struct {
	mutex   sync.Mutex
	running map[string]context.CancelFunc // by the cache's name
	group   sync.WaitGroup
}

// Serves tells whether a build cache is of use in a worktree.
func Serves(worktree string) bool { return len(packages.GoModules(worktree)) > 0 }

// Start fills the cache of a source, unless it is filling that cache already.
func (b *Background) Start(filler Filler, source Source) {
	name := Name(source.Wire, source.Offer)

	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.running[name] != nil {
		return
	}
	if b.running == nil {
		b.running = map[string]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	b.running[name] = cancel

	b.group.Go(func() {
		defer cancel()
		if err := filler.FillBuildCache(ctx, source); err != nil && ctx.Err() == nil {
			slog.Warn("tasks will build from an empty cache", "offer", source.Offer.String(), "error", err)
		}

		b.mutex.Lock()
		defer b.mutex.Unlock()
		delete(b.running, name)
	})
}

// Stop ends all filling and waits for it. The next Start goes on from there.
func (b *Background) Stop() {
	b.mutex.Lock()
	for _, cancel := range b.running {
		cancel()
	}
	b.mutex.Unlock()

	b.group.Wait()
}
