package series

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/text/patch"
)

// ErrMisfit means that a patch does not apply to the commit that it was made for.
var ErrMisfit = errors.New("the patch does not apply")

// Merged is a result on the end of a series.
type Merged struct {
	Tree      string   // "" if there are conflicts
	Conflicts []string // files
}

// Merge brings a posted patch from the commit where its work began onto the commit end, three ways. Git is given
// only the files that the wire's pages show for that patch.
func (c Cache) Merge(ctx context.Context, posted patch.Patch, start, end string) (Merged, error) {
	if err := posted.Err(); err != nil {
		return Merged{}, fmt.Errorf("%w: %w", ErrMisfit, err)
	}

	tree := start
	for _, commit := range posted.Commits {
		var options []string
		if slices.ContainsFunc(commit.Files, patch.File.LacksContext) {
			options = append(options, "--unidiff-zero") // or else git puts such a hunk at the end of its file
		}

		var err error
		tree, err = c.apply(ctx, tree, commit.Diff(), options...)
		if err != nil {
			return Merged{}, err
		}
	}
	if start == end {
		return Merged{Tree: tree}, nil
	}

	message := Message{Author: mail.Address{Name: "agentgram", Address: "agentgram@invalid"}, Subject: "Result"}
	work, err := commitTree(ctx, c.repo(), message, start, tree)
	if err != nil {
		return Merged{}, err
	}
	return c.mergeCommits(ctx, end, work)
}

func (c Cache) mergeCommits(ctx context.Context, ours, theirs string) (Merged, error) {
	const conflicted, unknownOption = 1, 129

	var output strings.Builder
	args := []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs}
	err := c.repo().Stream(ctx, nil, &output, args...)
	records := git.Records(output.String())

	switch {
	case err == nil:
		return Merged{Tree: records[0]}, nil
	case git.ExitCode(err) == conflicted && len(records) > 1:
		return Merged{Conflicts: records[1:]}, nil
	case git.ExitCode(err) == conflicted && len(records) == 1:
		return Merged{Conflicts: []string{"a folder that was renamed"}}, nil
	case git.ExitCode(err) == unknownOption:
		return c.mergeByFile(ctx, ours, theirs)
	}
	return Merged{}, err
}

// mergeByFile is for git before 2.38, which cannot follow a renamed file without a checkout.
func (c Cache) mergeByFile(ctx context.Context, ours, theirs string) (Merged, error) {
	var diff strings.Builder
	args := []string{"diff-tree", "-r", "--patch", "--binary", "--full-index", theirs + "^", theirs}
	if err := c.repo().Stream(ctx, nil, &diff, args...); err != nil {
		return Merged{}, err
	}

	tree, err := c.apply(ctx, ours, diff.String(), "--3way")
	if !errors.Is(err, ErrMisfit) {
		return Merged{Tree: tree}, err
	}

	mine, err := c.Changed(ctx, theirs+"^", theirs)
	if err != nil {
		return Merged{}, err
	}
	others, err := c.Changed(ctx, theirs+"^", ours)
	both := slices.DeleteFunc(slices.Clone(mine), func(name string) bool { return !slices.Contains(others, name) })
	if len(both) == 0 {
		both = mine
	}
	return Merged{Conflicts: both}, err
}

// apply returns the tree that a diff makes of a commit or a tree.
func (c Cache) apply(ctx context.Context, onto, diff string, options ...string) (string, error) {
	scratch, err := os.MkdirTemp(c.Dir, "index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	index := c.repo().WithEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "LC_ALL=C")
	if _, err := index.Run(ctx, "read-tree", onto); err != nil {
		return "", err
	}

	args := append([]string{"apply", "--cached", "--whitespace=nowarn"}, options...)
	if diff != "" {
		_, err = index.WithStdin(diff).Run(ctx, args...)
	}
	if isMisfit(err) {
		return "", fmt.Errorf("%w: %w", ErrMisfit, err)
	}
	if err != nil {
		return "", err
	}
	return index.Run(ctx, "write-tree")
}

// isMisfit tells a patch's fault from the machine's. Git exits with 128 for both, so its words must decide.
func isMisfit(err error) bool {
	if git.ExitCode(err) <= 0 {
		return false
	}
	faults := []string{": No space left on device", ": Disk quota exceeded", ": Input/output error", ": Out of memory"}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if slices.ContainsFunc(faults, func(fault string) bool { return strings.HasSuffix(line, fault) }) {
			return false
		}
	}
	return true
}
