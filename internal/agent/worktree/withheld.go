package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// WithheldSuffix ends the name under which a subfolder's client file is checked out. At the top of a
// worktree such a file is simply absent, but git cannot move a folder from which a file is absent.
const WithheldSuffix = ".withheld"

// IsWithheld tells whether a path of the repository is one that a client would load by itself.
func IsWithheld(path string) bool {
	return path == serverList || slices.ContainsFunc(strings.Split(path, "/"), isClientName)
}

// isClientName is IsClientFile with the case kept, as a checkout has it.
func isClientName(name string) bool {
	return slices.Contains(settings, name) || slices.Contains(instructions, name)
}

// NameInWorktree is the path at which a path of the repository is checked out, if it is.
func NameInWorktree(path string) string {
	names := strings.Split(path, "/")
	if isClientName(names[0]) {
		return path
	}
	for i, name := range names {
		if isClientName(name) {
			names[i] += WithheldSuffix
		}
	}
	return strings.Join(names, "/")
}

// NameInRepository undoes NameInWorktree.
func NameInRepository(path string) string {
	if !strings.Contains(path, WithheldSuffix) {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		original := strings.TrimSuffix(name, WithheldSuffix)
		if isClientName(original) {
			names[i] = original
		}
	}
	return strings.Join(names, "/")
}

// renameWithheld returns the commit to check out for a commit of the repository. It is the same
// commit, unless a subfolder holds a withheld file.
func (c *Clone) renameWithheld(ctx context.Context, commit string) (string, error) {
	listing, err := c.repo.Run(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return "", err
	}

	var entries strings.Builder
	renamed := false
	for _, record := range git.Records(listing) {
		object, path, _ := strings.Cut(record, "\t")
		name := NameInWorktree(path)
		renamed = renamed || name != path
		fmt.Fprintf(&entries, "%s\t%s\x00", object, name)
	}
	if !renamed {
		return commit, nil
	}

	index := c.sideIndex().WithStdin(entries.String())
	if _, err := index.Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return c.commit(ctx, "Rename the files that agents' clients load by themselves", commit)
}
