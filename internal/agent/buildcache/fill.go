package buildcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

const (
	// freshFor is how long a commit's builds are not repeated. Repeating them keeps Go from dropping their output.
	freshFor = 24 * time.Hour
	// buildTimeout ends one build. What it has compiled by then is kept.
	buildTimeout = 20 * time.Minute
)

// Source is a commit that an offer publishes on a wire.
type Source struct {
	Wire   string
	Offer  worktree.Offer
	Commit string
}

// Site is where a cache is filled. All are real paths.
type Site struct {
	Folder   string // holds the others, and records that the builds must not reach
	Worktree string
	Home     string
	Packages string
}

// Confine runs a process at a site, in the sandbox. A process that fails is an *exec.ExitError.
type Confine func(context.Context, Site, sandbox.Process) error

// Fill builds a commit into its offer's cache, unless that has been done. It waits for any other process that is
// filling that cache, and goes on from where one was stopped or killed.
func Fill(ctx context.Context, dirs home.Dirs, source Source, confine Confine) error {
	toolchain := packages.GoEnv(ctx, "GOVERSION", "GOEXPERIMENT", "CGO_ENABLED", "CC")
	if toolchain == "" {
		return nil // Without Go there is nothing to build.
	}
	cache, err := Open(dirs, Name(source.Wire, source.Offer))
	if err != nil {
		return err
	}

	release, err := cache.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	removeUnused(filepath.Dir(cache.dir))

	done := cache.progress()
	if done.Commit != source.Commit || done.Toolchain != toolchain || time.Since(done.Changed) > freshFor {
		done = progress{Commit: source.Commit, Toolchain: toolchain}
	}
	if done.Finished {
		return nil
	}

	site, err := cache.layOut(ctx, source)
	defer site.clear() //nolint:errcheck // The next filling removes what is left.
	if err != nil {
		return err
	}
	return cache.build(ctx, site, done, confine)
}

// take locks the cache, and marks it as used.
func (c Cache) take(ctx context.Context) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(c.dir), 0o700); err != nil {
		return nil, err
	}
	lock := c.lock()
	if _, err := lock.TryLockContext(ctx, 250*time.Millisecond); err != nil {
		return nil, err
	}

	now := time.Now()
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), os.Chtimes(c.dir, now, now)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// layOut checks the commit out, from the offer itself.
func (c Cache) layOut(ctx context.Context, source Source) (Site, error) {
	site := Site{Folder: c.dir, Worktree: c.path("tree"), Home: c.home(), Packages: c.path("packages")}
	if c.size() > maxBytes {
		if err := c.remove(); err != nil {
			return site, err
		}
	}
	if err := errors.Join(site.clear(), sandbox.MakeHome(site.Home, "agentgram", "agentgram@invalid")); err != nil {
		return site, err
	}

	// The prepare command runs outside the sandbox, and the owner expects it only for tasks and checks.
	source.Offer.Prepare = ""
	clone, err := worktree.Fetch(ctx, site.Worktree, &source.Offer, source.Commit)
	if err != nil {
		return site, err
	}
	return site, clone.CheckOut(ctx)
}

func (s Site) clear() error {
	return errors.Join(home.RemoveAll(s.Worktree), home.RemoveAll(s.Packages))
}

// build records each build as it ends, so that tasks get its output while the next one runs.
func (c Cache) build(ctx context.Context, site Site, done progress, confine Confine) error {
	log, err := os.Create(c.path("build.log"))
	if err != nil {
		return err
	}
	defer log.Close()

	builds := buildsOf(site.Worktree)
	for done.Builds < len(builds) {
		process := builds[done.Builds].process(site.Worktree)
		process.Stdout = log
		process.Stderr = log

		limited, cancel := context.WithTimeout(ctx, buildTimeout)
		err := confine(limited, site, process)
		cancel()

		// A build that fails or is stopped has still compiled something.
		_, hasRun := errors.AsType[*exec.ExitError](err)
		switch {
		case !exists(site.Worktree):
			return errors.New("the cache was deleted while it was being filled")
		case ctx.Err() != nil:
			return errors.Join(ctx.Err(), c.record(done))
		case err != nil && !hasRun:
			return fmt.Errorf("build in the sandbox: %w", err)
		}

		done.Builds++
		if err := c.record(done); err != nil {
			return err
		}
	}

	done.Finished = true
	return c.record(done)
}
