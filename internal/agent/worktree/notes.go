package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// Notes tell an agent what of the commit is not in its worktree, or not under its own name.
func (c *Clone) Notes(ctx context.Context) ([]string, error) {
	listing, err := c.repo.Run(ctx, "ls-tree", "-r", "-z", c.Commit)
	if err != nil {
		return nil, err
	}

	var absent, renamed, submodules []string
	for _, record := range git.Records(listing) {
		object, path, _ := strings.Cut(record, "\t")
		switch {
		case NameInWorktree(path) != path:
			renamed = append(renamed, NameInWorktree(path))
		case IsWithheld(path):
			absent = append(absent, path)
		case strings.HasPrefix(object, "160000"):
			submodules = append(submodules, path)
		}
	}

	var notes []string
	if len(absent) > 0 {
		// Instructions come before the files of a settings folder, which may be many.
		slices.SortStableFunc(absent, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		notes = append(notes, fmt.Sprintf("Withheld, because clients load such files by themselves: %s. "+
			"Read one with `git show HEAD:%s`. To change instructions, write the whole new file with the shell, "+
			"as your last step. Settings cannot be changed.", Some(absent), absent[0]))
	}
	if len(renamed) > 0 {
		notes = append(notes, fmt.Sprintf("Withheld from your client by a longer name: %s. "+
			"Read, edit or move them under that name; the patch uses the real one.", Some(renamed)))
	}
	if len(submodules) > 0 {
		notes = append(notes, fmt.Sprintf("Submodules are not fetched, and a patch cannot change their files: %s.",
			Some(submodules)))
	}
	if c.usesLFS(ctx) {
		notes = append(notes, "Files in Git LFS are only pointers here.")
	}
	return notes, nil
}

func (c *Clone) usesLFS(ctx context.Context) bool {
	_, err := c.repo.Run(ctx, "grep", "--quiet", "filter=lfs", c.Commit, "--", "*.gitattributes")
	return err == nil
}

// Some lists the first few items, and counts the rest.
func Some(items []string) string {
	const most = 10
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
