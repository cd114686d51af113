package apply

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/text/patch"
)

// step is one commit to make.
type step struct {
	commit  patch.Commit
	message string
}

// misfitError names the files whose changes do not fit a commit.
type misfitError struct {
	files     []string
	complaint error // git's
}

func (e *misfitError) Error() string {
	return fmt.Sprintf("it conflicts in %s\n%v", strings.Join(e.files, ", "), e.complaint)
}

// index makes commits in a temporary index, which leaves the owner's index and files alone.
type index struct {
	repo   git.Repo
	folder string
}

func newIndex(ctx context.Context, repo git.Repo, author git.Member) (index, error) {
	folder, err := os.MkdirTemp("", "agentgram-apply-")
	if err != nil {
		return index{}, err
	}

	indexFile := "GIT_INDEX_FILE=" + filepath.Join(folder, "index")
	repo.Env = slices.Concat(author.Identity(), withoutMergeDrivers(ctx, repo), []string{indexFile})
	return index{repo: repo, folder: folder}, nil
}

func (x index) remove() {
	_ = os.RemoveAll(x.folder)
}

// withoutMergeDrivers returns the environment in which a file that has a merge driver counts as a conflict.
// The driver is a program of the owner's, and it would run on the stranger's text.
func withoutMergeDrivers(ctx context.Context, repo git.Repo) []string {
	// Git exits with an error when no setting matches.
	keys, _ := repo.Run(ctx, "config", "--name-only", "--get-regexp", `^merge\..*\.driver$`)

	var env []string
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for key := range strings.Lines(keys) {
		env = append(env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, strings.TrimSpace(key)),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=exit 1", count))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// commit makes the steps on top of parent, and returns the last of them.
func (x index) commit(ctx context.Context, parent string, steps []step) (string, error) {
	for _, step := range steps {
		if _, err := x.repo.Run(ctx, "read-tree", parent); err != nil {
			return "", err
		}
		if err := x.apply(ctx, step.commit); err != nil {
			return "", &misfitError{files: x.misfits(ctx, parent, step.commit), complaint: err}
		}

		tree, err := x.repo.Run(ctx, "write-tree")
		if err != nil {
			return "", err
		}
		parent, err = x.pipe(ctx, step.message, "commit-tree", "--no-gpg-sign", "-p", parent, tree)
		if err != nil {
			return "", err
		}
	}
	return parent, nil
}

// apply merges each file three ways if the repository has the version that the diff was made from.
func (x index) apply(ctx context.Context, commit patch.Commit) error {
	args := []string{"apply", "--cached", "--3way", "--whitespace=nowarn", "--no-ignore-whitespace"}
	if slices.ContainsFunc(commit.Files, patch.File.LacksContext) {
		// Git would otherwise put such a hunk at the end of its file, whatever its line numbers say.
		args = append(args, "--unidiff-zero")
	}

	_, err := x.pipe(ctx, commit.Diff(), args...)
	return err
}

// misfits tries the files one by one, since git names the ones that fail only in prose.
func (x index) misfits(ctx context.Context, parent string, commit patch.Commit) []string {
	_, _ = x.repo.Run(ctx, "read-tree", parent)

	var titles []string
	for _, file := range commit.Files {
		if err := x.apply(ctx, patch.Commit{Files: []patch.File{file}}); err != nil {
			titles = append(titles, file.Title())
		}
	}
	return slices.Compact(titles)
}

func (x index) pipe(ctx context.Context, input string, args ...string) (string, error) {
	repo := x.repo
	repo.Stdin = input
	return repo.Run(ctx, args...)
}
