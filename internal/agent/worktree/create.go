package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/packages"
)

// ErrBase means that a task starts from a commit that the offer does not publish.
var ErrBase = errors.New("its base is not on a published branch of the offered repository")

// rawFiles turns off what .gitattributes can ask git to convert. A file in the worktree then has the
// bytes that were committed, and a patch made from the files is exact.
const rawFiles = "* -text -ident -filter -working-tree-encoding\n"

// Path is where a project keeps a task's worktree.
func Path(project, task string) string { return filepath.Join(project, ".agentgram", "work", task) }

// IsInside tells whether a real path is a worktree or lies in one.
func IsInside(path string) bool { return strings.Contains(path, "/.agentgram/work/") }

// MakeRoom creates the project's folder of worktrees, hidden from git without a change to its files.
func MakeRoom(project string) error {
	work := Path(project, "")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(work)
	if err != nil || resolved != work {
		return fmt.Errorf("%s must not be reached through a symlink", work)
	}
	return renameio.WriteFile(filepath.Join(filepath.Dir(work), ".gitignore"), []byte("*\n"), 0o644)
}

// Clone is a new worktree, which no task has touched yet.
type Clone struct {
	Dir        string
	Commit     string // where the work starts
	Unprepared error  // why the offer's prepare command failed in CheckOut

	offer     *Offer
	repo      git.Repo
	published string // the commit that is prepared, if that is not Commit but the base of its series
}

// Fetch makes a repository at dir, which must not exist, with what the offer publishes now. With no
// offer it is empty. No file is checked out yet, and after an error nothing is left.
func Fetch(ctx context.Context, dir string, offer *Offer, base string) (*Clone, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}

	clone := &Clone{Dir: dir, offer: offer, repo: git.Isolated(dir)}
	if err := clone.fetch(ctx, base); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return clone, nil
}

func (c *Clone) fetch(ctx context.Context, base string) error {
	if err := initialise(ctx, c.Dir); err != nil {
		return err
	}
	if c.offer == nil {
		var err error
		c.Commit, err = c.commit(ctx, "Start with nothing")
		return err
	}

	if err := c.offer.fetchInto(ctx, c.Dir); err != nil {
		return fmt.Errorf("%s cannot be fetched: %w", c.offer, err)
	}
	commit, found := c.repo.Commit(ctx, c.namesOf(base)...)
	if !found {
		return ErrBase
	}
	c.Commit = commit
	return nil
}

// namesOf lists what a task's base can mean in the clone, the likeliest first.
func (c *Clone) namesOf(base string) []string {
	if base != "" {
		return []string{remoteBranches + strings.TrimPrefix(base, "refs/heads/"), base}
	}

	var names []string
	for _, branch := range []string{"HEAD", "main", "master", c.offer.Branch} {
		names = append(names, remoteBranches+branch)
	}
	return names
}

// sparseConfig is added to git's config by hand, since `git config` takes a process for each setting.
const sparseConfig = "[core]\n\tsparseCheckout = true\n[sparse]\n\texpectFilesOutsideOfPatterns = true\n"

// initialise makes an empty repository in the folder dir.
func initialise(ctx context.Context, dir string) error {
	repo := git.Isolated(dir).WithEnv("GIT_DEFAULT_REF_FORMAT=files")
	_, err := repo.Run(ctx, "init", "--quiet", "--template=", "--initial-branch=task", "--object-format=sha1")
	if err != nil {
		return err
	}
	configPath := filepath.Join(dir, ".git", "config")
	config, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}

	info := filepath.Join(dir, ".git", "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(configPath, append(config, sparseConfig...), 0o644),
		os.WriteFile(filepath.Join(info, "sparse-checkout"), []byte(sparsePatterns()), 0o644),
		os.WriteFile(filepath.Join(info, "attributes"), []byte(rawFiles), 0o644),
	)
}

// CheckOut puts the files in place, and runs the offer's prepare command.
func (c *Clone) CheckOut(ctx context.Context) error {
	if c.published == "" || c.published == c.Commit || !c.needsBaseFirst(ctx) {
		return c.checkOutPublished(ctx, c.Commit)
	}
	if err := c.checkOutPublished(ctx, c.published); err != nil {
		return err
	}
	return c.advance(ctx)
}

// needsBaseFirst tells whether checkOutPublished could meet anything that a series has changed. It says yes if git
// cannot tell.
func (c *Clone) needsBaseFirst(ctx context.Context) bool {
	if c.offer != nil && c.offer.Prepare != "" {
		return true
	}
	changed, err := c.repo.Run(ctx, "diff-tree", "-r", "--name-only", "--no-renames", "-z", c.published, c.Commit)
	return err != nil || slices.ContainsFunc(git.Records(changed), func(path string) bool {
		return packages.MayBeRecorded(filepath.Base(path))
	})
}

// checkOutPublished does what must see no code but the owner's: it runs the prepare command, and notes
// which of the owner's cached packages the lock files name.
func (c *Clone) checkOutPublished(ctx context.Context, commit string) error {
	head, err := c.renameWithheld(ctx, commit)
	if err != nil {
		return err
	}
	onAllCores := c.repo.WithConfig("checkout.workers=0")
	if _, err := onAllCores.Run(ctx, "checkout", "--quiet", "-B", "task", head); err != nil {
		return err
	}

	if c.offer != nil && c.offer.Prepare != "" {
		if err := c.prepare(ctx); err != nil {
			return err
		}
	}
	if err := createFrozen(c.Dir); err != nil {
		return err
	}
	return packages.Record(c.Dir)
}

// sideIndex is the repository with an index of its own, for making commits without checking them out.
func (c *Clone) sideIndex() git.Repo {
	return c.repo.WithEnv("GIT_INDEX_FILE=" + filepath.Join(c.Dir, ".git", "side-index"))
}

// commit records the side index, and clears it. The date is fixed, so every machine gets the same hash.
func (c *Clone) commit(ctx context.Context, message string, parents ...string) (string, error) {
	tree, err := c.sideIndex().Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(filepath.Join(c.Dir, ".git", "side-index")); err != nil {
		return "", err
	}

	args := []string{"commit-tree", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	const date = "2000-01-01T00:00:00Z"
	return c.repo.WithEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Run(ctx, args...)
}
