// Package buildcache keeps, for each offer, what Go has unpacked and compiled for its published commits, and gives
// each task a share of that.
//
// Only the Go toolchain writes such a cache, in the sandbox. It runs none of the repository's code and sees no task's
// files, so nobody can poison it, and it holds nothing that a task could not have built itself.
package buildcache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/worktree"
)

const (
	// unusedFor is how long a cache is kept after the last claim on its offer.
	unusedFor = 7 * 24 * time.Hour
	// maxBytes is the size at which a cache is started afresh. Go itself drops what no build has used for five days.
	maxBytes = 5 << 30
)

// Name names the cache of an offer on a wire. It changes with all that decides what the offer publishes, so
// that a narrower offer gets nothing of a wider one.
func Name(wireURL string, offer worktree.Offer) string {
	isOfCommits := len(offer.Commits) > 0
	return home.Key(fmt.Sprintf("%q %q %q %t %t", wireURL, offer.Source, offer.Branch, offer.Pushed, isOfCommits))
}

// Cache is the build cache of one offer. It need not exist.
type Cache struct {
	dir string // a real path
}

// Open returns the cache with a Name.
func Open(dirs home.Dirs, name string) (Cache, error) {
	state, err := filepath.EvalSymlinks(dirs.State)
	return Cache{dir: filepath.Join(state, "builds", name)}, err
}

// Compiled is the folder that a task's commands must be able to read, since their own cache has links into it.
func (c Cache) Compiled() string { return filepath.Join(c.home(), packages.GoBuildCache) }

func (c Cache) home() string { return c.path("home") }

func (c Cache) path(name string) string { return filepath.Join(c.dir, name) }

// lock is held while the cache is filled or removed. It lies beside the folder, and so outlasts it.
func (c Cache) lock() *flock.Flock { return flock.New(c.dir + ".lock") }

// progress is how far a cache has been filled.
type progress struct {
	home.Format
	Commit    string    `json:"commit"`
	Toolchain string    `json:"toolchain"`
	Builds    int       `json:"builds"` // how many of the commit's builds have run
	Finished  bool      `json:"finished"`
	Changed   time.Time `json:"changed"`
}

// progress takes a record that cannot be read for that of an empty cache.
func (c Cache) progress() progress {
	var recorded progress
	if _, err := home.Read(c.path("progress.json"), &recorded); err != nil {
		return progress{}
	}
	return recorded
}

func (c Cache) record(p progress) error {
	p.Changed = time.Now()
	return home.Write(c.path("progress.json"), &p)
}

// remove renames the folder first, so that a crash leaves no part of a module under its name.
func (c Cache) remove() error {
	doomed := c.dir + ".old"
	if err := home.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(c.dir, doomed); err != nil {
		return err
	}
	return home.RemoveAll(doomed)
}

// removeUnused only saves space, so it passes over what it cannot read or remove.
func removeUnused(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.IsDir() || time.Since(info.ModTime()) < unusedFor {
			continue
		}

		unused := Cache{dir: filepath.Join(root, entry.Name())}
		lock := unused.lock()
		if isFree, _ := lock.TryLock(); isFree {
			_ = unused.remove()
		}
		_ = lock.Close()
	}
}

func (c Cache) size() (bytes int64) {
	_ = filepath.Walk(c.home(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
