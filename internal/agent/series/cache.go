// Package series turns the patches that have landed in a plan into commits, with the same hashes on every
// machine, and merges a result onto their end.
//
// All of it happens in a repository of its own, in which no file is ever checked out and nobody's git settings
// apply. So no hook, filter or merge driver meets a stranger's text.
package series

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
)

// unusedFor is how long a cache is kept after its last use. All of it can be made again.
const unusedFor = 7 * 24 * time.Hour

// Cache is what this machine keeps for the plans that start from one commit of one offer.
type Cache struct {
	Dir   string // a real path
	Wire  string
	Offer worktree.Offer
	Base  string
}

// Open returns the cache for a base, and fetches that the first time. It returns worktree.ErrBase if the offer
// does not publish the commit.
func Open(ctx context.Context, dirs home.Dirs, wireURL string, offer worktree.Offer, base string) (Cache, error) {
	if !regexp.MustCompile(`^[0-9a-f]{7,40}$`).MatchString(base) {
		return Cache{}, worktree.ErrBase
	}
	root := filepath.Join(dirs.State, "bases")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Cache{}, err
	}
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return Cache{}, err
	}

	// The key has all that decides whether the offer publishes the base.
	key := fmt.Sprintf("%q %q %q %t %s", wireURL, offer.Source, offer.Branch, len(offer.Commits) > 0, base)
	cache := Cache{Dir: filepath.Join(root, home.Key(key)), Wire: wireURL, Offer: offer, Base: base}
	if err := cache.fetchOnce(ctx); err != nil {
		return Cache{}, err
	}

	commit, found := cache.repo().Commit(ctx, base)
	if !found {
		return Cache{}, errors.Join(ctx.Err(), fmt.Errorf("%s is damaged: delete it", cache.Dir))
	}
	cache.Base = commit
	return cache, nil
}

// RepoDir is the repository that has the base and every commit that was made on it.
func (c Cache) RepoDir() string { return filepath.Join(c.Dir, "repo") }

// WarmHome is a home folder in which a check has run on the base, and on nothing else. It need not exist.
func (c Cache) WarmHome() string { return filepath.Join(c.Dir, "warm-home") }

// At names a commit of the cache for a worktree.
func (c Cache) At(commit string) worktree.Series {
	return worktree.Series{Repo: c.RepoDir(), Base: c.Base, End: commit}
}

// repo has no refs but the offer's. Git's ref locks outlive a crash, and nothing here collects garbage.
func (c Cache) repo() git.Repo { return git.Isolated(c.RepoDir()) }

func (c Cache) fetchOnce(ctx context.Context) error {
	unlock, err := home.Lock(filepath.Join(c.Dir, "repo"))
	if err != nil {
		return err
	}
	defer unlock()

	now := time.Now()
	if err := os.Chtimes(c.Dir, now, now); err != nil {
		return err
	}
	if _, err := os.Stat(c.RepoDir()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	removeUnused(filepath.Dir(c.Dir))

	// The git of a process that was killed may still be writing to its own folder.
	scratch, err := os.MkdirTemp(c.Dir, "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	clone, err := worktree.Fetch(ctx, filepath.Join(scratch, "repo"), &c.Offer, c.Base)
	if err != nil {
		return err
	}
	if clone.Commit[:len(c.Base)] != c.Base {
		return worktree.ErrBase // a branch has the commit's hash as its name
	}

	// The owner's branch is fetched from here, and a search for deltas would only slow that.
	if _, err := git.Isolated(clone.Dir).Run(ctx, "config", "pack.window", "0"); err != nil {
		return err
	}
	return os.Rename(clone.Dir, c.RepoDir())
}

// removeUnused only saves space, so it passes over what it cannot read or remove.
func removeUnused(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > unusedFor {
			_ = home.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}
