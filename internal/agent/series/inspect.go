package series

import (
	"context"
	"path"
	"strconv"
	"strings"

	"agentgram/internal/agent/git"
)

// Changed lists the paths that differ between two commits or trees. A renamed file is there under both names.
func (c Cache) Changed(ctx context.Context, from, to string) ([]string, error) {
	names, err := c.repo().Run(ctx, "diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to)
	return git.Records(names), err
}

// WithNewMarkers lists the files that have more conflict markers in the tree to than they had in from.
func (c Cache) WithNewMarkers(ctx context.Context, from, to string) ([]string, error) {
	const marker = `^(<{7}|>{7})( |$)`

	suspects, err := c.repo().Run(ctx,
		"diff-tree", "-r", "--name-only", "--find-renames", "--diff-filter=d", "-z", "-G"+marker, from, to)
	if err != nil {
		return nil, err
	}

	var files []string
	for _, name := range git.Records(suspects) {
		if c.countLines(ctx, to, name, marker) > c.countLines(ctx, from, name, marker) {
			files = append(files, name)
		}
	}
	return files, ctx.Err()
}

func (c Cache) countLines(ctx context.Context, tree, name, pattern string) int {
	// Git exits with an error if no line matches.
	found, _ := c.repo().Run(ctx, "grep", "--count", "-h", "-E", pattern, tree, "--", ":(literal)"+name)
	count, _ := strconv.Atoi(found)
	return count
}

// LinkTargets returns where the symlinks of a commit lead, for those whose paths are chosen.
func (c Cache) LinkTargets(ctx context.Context, commit string, chosen func(path string) bool) ([]string, error) {
	listing, err := c.repo().Run(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return nil, err
	}

	links := map[string]string{}
	var queue []string
	for _, record := range git.Records(listing) {
		object, name, _ := strings.Cut(record, "\t")
		if blob, isLink := strings.CutPrefix(object, "120000 blob "); isLink {
			links[name] = blob
			if chosen(name) {
				queue = append(queue, name)
			}
		}
	}

	var targets []string
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		blob, isLink := links[name]
		if !isLink {
			continue
		}
		delete(links, name) // links can form a circle

		written, err := c.repo().Run(ctx, "cat-file", "blob", blob)
		if err != nil {
			return nil, err
		}
		target := path.Join(path.Dir(name), written)
		targets = append(targets, target)
		queue = append(queue, target)
	}
	return targets, nil
}

// Subjects returns the subject of each commit after the base.
func (c Cache) Subjects(ctx context.Context, commits Commits) ([]string, error) {
	subjects, err := c.repo().Run(ctx, "log", "--reverse", "--format=%s", c.Base+".."+commits.End(), "--")
	return strings.Split(subjects, "\n"), err
}
