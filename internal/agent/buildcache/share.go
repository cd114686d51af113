package buildcache

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/packages"
)

// sharedMark is a symlink in a home folder, whose text says which state of the cache that folder has.
const sharedMark = ".agentgram-builds"

// Share gives a private home folder what the cache has gained since the last call. The worktree says which modules
// it may have. A command may be changing that folder meanwhile, so nothing is written but through an os.Root.
func (c Cache) Share(privateHome, worktree string) error {
	own, err := os.OpenRoot(privateHome)
	if err != nil {
		return err
	}
	defer own.Close()

	var state string
	if changed := c.progress().Changed; !changed.IsZero() {
		state = changed.Format(time.RFC3339Nano)
	}
	if shared, _ := own.Readlink(sharedMark); shared == state {
		return nil
	}

	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	group.Go(func() error { return c.linkCompiled(own) })
	for _, module := range packages.GoDependencies(worktree) {
		group.Go(func() error { return c.copyModule(own, module) })
	}

	if err := errors.Join(group.Wait(), own.RemoveAll(sharedMark)); err != nil || state == "" {
		return err
	}
	return own.Symlink(state, sharedMark)
}
