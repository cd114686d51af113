package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/agent/git"
)

// maxContentBytes bounds the new content that is copied to make a patch. It is far above a wire's
// limit, because a small change to a large file makes a small patch.
const maxContentBytes = 64 << 20

// objects is a temporary repository, out of the task's reach, in which the patch is made.
type objects struct {
	source Worktree
	repo   git.Repo
	commit string
	base   tree
}

func newRepo(ctx context.Context, dir string) (git.Repo, error) {
	repo := git.Isolated(dir).WithConfig("core.fsync=none") // nothing in it is kept
	if err := os.Mkdir(dir, 0o700); err != nil {
		return repo, err
	}
	_, err := repo.Run(ctx, "init", "--quiet", "--template=", "--object-format=sha1")
	return repo, err
}

// packObjects prints a pack of the objects that its input names.
const packObjects = `git pack-objects --quiet --stdout --window=0 --compression=1`

// newObjects starts with a pack of the base's folders. The content of files follows once it is known which of
// them have changed.
func (w Worktree) newObjects(ctx context.Context, scratch, folders string) (*objects, error) {
	repo, err := newRepo(ctx, filepath.Join(scratch, "objects"))
	if err != nil {
		return nil, err
	}
	o := &objects{source: w, repo: repo, commit: w.Base}
	if err := o.takePack(ctx, strings.NewReader(folders)); err != nil {
		return nil, err
	}

	listing, err := repo.Run(ctx, "ls-tree", "-r", "-z", w.Base)
	if err != nil {
		return nil, fmt.Errorf("the worktree's repository has lost the commit where the work began: %w", err)
	}
	o.base = parseTree(listing)
	return o, nil
}

// takePack stores a pack from the worktree. Git names each object by its content as it arrives, so a task cannot
// pass off other content as the base.
func (o *objects) takePack(ctx context.Context, pack io.Reader) error {
	return o.repo.Stream(ctx, pack, io.Discard, "index-pack", "--stdin")
}

// copyOldContent takes what the changed files held in the base, and what they now share with any file there.
func (o *objects) copyOldContent(ctx context.Context, c *comparison, inBase map[string]bool) error {
	var wanted strings.Builder
	for name, file := range c.changed {
		for _, side := range []entry{o.base[name], file} {
			if side.Mode != modeSubmodule && inBase[side.Hash] {
				fmt.Fprintln(&wanted, side.Hash)
			}
		}
	}
	if wanted.Len() == 0 {
		return nil
	}

	pack, err := os.Create(filepath.Join(o.repo.Dir, "old.pack"))
	if err != nil {
		return err
	}
	defer pack.Close()

	if err := o.source.Shell(ctx, strings.NewReader(wanted.String()), pack, packObjects); err != nil {
		return fmt.Errorf("the worktree's repository has lost files of the commit where the work began: %w", err)
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return o.takePack(ctx, pack)
}

// storeContent copies the changed files in, apart from those that are too large.
func (o *objects) storeContent(ctx context.Context, c *comparison) error {
	known := make(map[string]bool, len(o.base))
	for _, file := range o.base {
		known[file.Hash] = true
	}
	if err := o.copyOldContent(ctx, c, known); err != nil {
		return err
	}

	sizes := map[string]int64{}
	for name, file := range c.changed {
		if file.exists() && file.Mode != modeSubmodule && !known[file.Hash] {
			sizes[name] = c.disk.size(c.onDisk[name])
		}
	}
	smallestFirst := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a, b))
	})

	var copies strings.Builder
	var total int64
	for i, name := range smallestFirst {
		total += sizes[name]
		if total > maxContentBytes {
			c.refuse(name, "makes the work too large for a patch: delete or ignore it")
			delete(c.changed, name)
			continue
		}
		if err := o.copyFile(ctx, c, name, strconv.Itoa(i)); err != nil {
			return err
		}
		fmt.Fprintln(&copies, i)
	}

	_, err := o.repo.WithStdin(copies.String()).Run(ctx, "hash-object", "-w", "--no-filters", "--stdin-paths")
	return err
}

func (o *objects) copyFile(ctx context.Context, c *comparison, name, copyName string) error {
	target, err := os.Create(filepath.Join(o.repo.Dir, copyName))
	if err != nil {
		return err
	}
	file, err := c.disk.read(ctx, c.onDisk[name], target)
	if err == nil && file != c.changed[name] {
		err = fmt.Errorf("%q is still being written: stop the command that writes it", name)
	}
	return errors.Join(err, target.Close())
}

// writeTree returns the base's tree with the changes made. Git passes over some names in silence,
// such as .GIT, so the outcome is checked.
func (o *objects) writeTree(ctx context.Context, c *comparison) (string, error) {
	var removals, additions strings.Builder
	for name, file := range c.changed {
		if file.exists() {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", file.Mode, file.Hash, name)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", emptyBlob, name)
		}
	}

	if _, err := o.repo.Run(ctx, "read-tree", o.commit); err != nil {
		return "", err
	}
	update := o.repo.WithStdin(removals.String() + additions.String())
	if _, err := update.Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	id, err := o.repo.Run(ctx, "write-tree", "--missing-ok")
	if err != nil {
		return "", err
	}
	listing, err := o.repo.Run(ctx, "ls-tree", "-r", "-z", id)
	if err != nil {
		return "", err
	}

	written := parseTree(listing)
	wanted := maps.Clone(o.base)
	maps.Copy(wanted, c.changed)
	for _, name := range slices.Sorted(differences(wanted, written)) {
		c.refuse(name, "is a path that git does not store: rename or delete it")
		delete(c.changed, name)
	}
	return id, nil
}
