package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/home"
)

// The seed of a series is a repository with the base, its history and its tags, and nothing else. Every step's clone
// starts as a copy of it, so a long history is walked only once. A link would let one task change another's objects.
func (s Series) seed() string { return s.Repo + "-seed" }

// copySeed fills the new repository at dir.
func (s Series) copySeed(ctx context.Context, dir string) error {
	if err := s.makeSeedOnce(ctx); err != nil {
		return err
	}

	from := filepath.Join(s.seed(), ".git")
	for _, pattern := range []string{"objects/pack/*", "packed-refs", "shallow"} {
		names, err := fs.Glob(os.DirFS(from), pattern)
		for _, name := range names {
			err = errors.Join(err, copyDurably(filepath.Join(from, name), filepath.Join(dir, ".git", name)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyDurably waits for the disk, as a fetch does: without its base, no patch could be made after a power cut.
func copyDurably(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()

	to, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

func (s Series) makeSeedOnce(ctx context.Context) error {
	unlock, err := home.Lock(s.seed())
	if err != nil {
		return err
	}
	defer unlock()

	if _, err := os.Stat(s.seed()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	// The git of a process that was killed may still be writing to its own folder.
	scratch, err := os.MkdirTemp(filepath.Dir(s.Repo), "seed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	if err := initialise(ctx, scratch); err != nil {
		return err
	}
	if err := fetchLocal(ctx, scratch, s.Repo, []string{s.Base + ":" + planRef}, true); err != nil {
		return err
	}
	if _, err := git.Isolated(scratch).WithConfig("core.fsync=reference").Run(ctx, "pack-refs", "--all"); err != nil {
		return err
	}
	return os.Rename(scratch, s.seed())
}
