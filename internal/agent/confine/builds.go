package confine

import (
	"context"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
)

// FillBuildCache builds a published commit for later tasks, with no more rights than those have.
func (r Runner) FillBuildCache(ctx context.Context, source buildcache.Source) error {
	confined := func(ctx context.Context, site buildcache.Site, p sandbox.Process) error {
		place := Place{Worktree: site.Worktree, Folder: site.Folder, Home: site.Home, Packages: site.Packages}
		if source.Offer.IsFolder() {
			place.Project = source.Offer.Source
		}
		return r.Run(ctx, place, p)
	}
	return buildcache.Fill(ctx, r.Dirs, source, confined)
}

// ShareBuilds brings a place's home up to its offer's build cache, and returns what its commands must be able to read
// for that. It only saves time, so what cannot be shared is left for the commands to build.
func (r Runner) ShareBuilds(place Place) (read []string) {
	if place.Builds == "" {
		return nil
	}
	cache, err := buildcache.Open(r.Dirs, place.Builds)
	if err != nil {
		return nil
	}

	if unlock, err := home.Lock(place.Packages); err == nil {
		_ = cache.Share(place.Home, place.Worktree)
		unlock()
	}
	return []string{cache.Compiled()}
}
