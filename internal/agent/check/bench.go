package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/series"
	"agentgram/internal/agent/worktree"
)

// Bench is where the commits of a series are checked, one at a time.
//
// Every check starts from the same files: the base as the prepare command left it, and a home folder whose build
// caches were warmed on the base alone. So no result can leave anything behind for the next. The paths never
// change, because caches and virtual environments record them.
type Bench struct {
	runner confine.Runner
	cache  series.Cache
	dir    string
	lock   *flock.Flock

	tree *mirror
	home *mirror

	builds buildcache.Background
}

// PrepareError is a failure of the offer's prepare command. Its text is for the owner alone.
type PrepareError struct {
	Command string
	Output  string
}

func (e *PrepareError) Error() string {
	return fmt.Sprintf("the prepare command `%s` failed: %s", e.Command, e.Output)
}

// OpenBench takes the first bench of a base that no other process is using.
func OpenBench(runner confine.Runner, cache series.Cache) (*Bench, error) {
	for n := 1; ; n++ {
		dir := filepath.Join(cache.Dir, fmt.Sprintf("bench-%s-%d", home.Key(cache.Offer.Prepare)[:8], n))
		lock := flock.New(dir + ".lock")
		isFree, err := lock.TryLock()
		if err != nil {
			return nil, err
		}
		if !isFree {
			continue
		}

		b := &Bench{runner: runner, cache: cache, dir: dir, lock: lock}
		b.tree = newMirror(b.path("clean-tree"), b.path("tree"))
		b.home = newMirror(b.path("clean-home"), b.path("home"))

		if err := b.tree.takeOver(); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		return b, nil
	}
}

// Close frees the bench. What was prepared and warmed stays for the next process.
func (b *Bench) Close() {
	b.builds.Stop()
	_ = b.tree.leave()              // or else the next process makes a new copy
	_ = home.RemoveAll(b.home.copy) // the next process replaces what is left
	_ = b.lock.Close()
}

// Discard also removes what was prepared and warmed. The bench can still be used, and makes that again.
func (b *Bench) Discard() error {
	return errors.Join(discard(b.cache.WarmHome()), discard(b.dir))
}

// OnBase runs the check on a commit that an offer publishes, and keeps the build caches that it fills.
func (c Check) OnBase(
	ctx context.Context, runner confine.Runner, wireURL string, offer worktree.Offer, base string,
) (Outcome, error) {
	cache, err := series.Open(ctx, runner.Dirs, wireURL, offer, base)
	if err != nil {
		return Outcome{}, err
	}
	bench, err := OpenBench(runner, cache)
	if err != nil {
		return Outcome{}, err
	}
	defer bench.Close()

	outcome, err := bench.warm(ctx, c)
	if err == nil && !outcome.Passed {
		err = bench.Discard() // the owner will repair something, and the next try must prepare again
	}
	return outcome, err
}

// Warm runs a check on the base for the sake of its build caches, unless one has run there before.
func (b *Bench) Warm(ctx context.Context, check Check) error {
	if exists(b.path("warmed")) {
		return nil
	}
	if _, err := b.warm(ctx, check); err != nil {
		return err
	}

	// This is for the next base, on a machine that only lands.
	if buildcache.Serves(b.tree.original) {
		b.builds.Start(b.runner, buildcache.Source{Wire: b.cache.Wire, Offer: b.cache.Offer, Commit: b.cache.Base})
	}
	return nil
}

func (b *Bench) warm(ctx context.Context, check Check) (Outcome, error) {
	outcome, err := b.Run(ctx, check, b.cache.Base)
	if err != nil {
		return Outcome{}, err
	}

	// A cache that cannot be copied, as when a check has made a file unreadable, only makes the next check slower.
	if replace(b.home.original, b.home.copy) == nil {
		_ = replace(b.cache.WarmHome(), b.home.original)
	}
	return outcome, os.WriteFile(b.path("warmed"), nil, 0o600)
}

// Run runs a check on a commit of the bench's cache. A red check is no error.
func (b *Bench) Run(ctx context.Context, check Check, commit string) (Outcome, error) {
	if err := b.prepareOnce(ctx); err != nil {
		return Outcome{}, err
	}

	// What the clean home folder has, a reset need not take away and the next check need not get again.
	clean := b.place()
	clean.Worktree = b.tree.original
	clean.Home = b.home.original
	b.runner.ShareBuilds(clean)

	if err := errors.Join(b.tree.reset(), b.home.reset()); err != nil {
		return Outcome{}, err
	}
	if commit != b.cache.Base {
		if err := worktree.Advance(ctx, b.tree.copy, b.cache.At(commit)); err != nil {
			return Outcome{}, err
		}
	}

	place := b.place()
	place.Network = check.Network
	outcome, err := check.run(ctx, place.Worktree, func(ctx context.Context, process sandbox.Process) error {
		return b.runner.Run(ctx, place, process)
	})
	if err == nil && !outcome.Passed {
		err = discard(place.Packages) // a package may be missing that the owner has fetched since
	}
	return outcome, err
}

func (b *Bench) place() confine.Place {
	place := confine.Place{Worktree: b.tree.copy, Folder: b.dir, Home: b.home.copy, Packages: b.path("packages")}
	place.Builds = buildcache.Name(b.cache.Wire, b.cache.Offer)
	if b.cache.Offer.IsFolder() {
		place.Project = b.cache.Offer.Source
	}
	return place
}

// prepareOnce makes the clean tree last, so that a bench which has one is whole.
func (b *Bench) prepareOnce(ctx context.Context) error {
	if exists(b.tree.original) && exists(b.home.original) {
		return nil
	}
	if err := discard(b.dir); err != nil {
		return err
	}
	if err := sandbox.MakeHome(b.home.copy, "agentgram", "agentgram@invalid"); err != nil {
		return err
	}

	clone, err := worktree.FetchSeries(ctx, b.tree.copy, &b.cache.Offer, b.cache.At(b.cache.Base))
	if err != nil {
		return err
	}
	if err := errors.Join(clone.CheckOut(ctx), ctx.Err()); err != nil {
		return err
	}
	if clone.Unprepared != nil {
		return &PrepareError{Command: b.cache.Offer.Prepare, Output: End(clone.Unprepared.Error())}
	}

	// Filling the package caches also puts links in the home folder, which the clean one must have.
	if err := b.place().FillCaches(ctx); err != nil {
		return err
	}
	if err := os.Rename(b.home.copy, b.home.original); err != nil {
		return err
	}
	return os.Rename(b.tree.copy, b.tree.original)
}

func (b *Bench) path(name string) string { return filepath.Join(b.dir, name) }
