package changes

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// fileHeader starts each file's part of a diff. No other line of git's output starts like it.
const fileHeader = "diff --git "

// These attributes decide which files git shows as text. They override the worktree's .gitattributes,
// which could hide a change from a reader in the binary form.
const (
	byContent = "* !diff\n"
	allBinary = "* -diff\n"
)

func (o *objects) diff(ctx context.Context, c *comparison) (Changes, error) {
	if err := o.storeContent(ctx, c); err != nil {
		return Changes{}, err
	}
	tree, err := o.writeTree(ctx, c)
	if err != nil {
		return Changes{}, err
	}
	parts, err := o.diffParts(ctx, tree, byContent)
	if err != nil {
		return Changes{}, err
	}
	if slices.ContainsFunc(parts, isBinary) {
		parts, err = o.encodeBinary(ctx, c, tree, parts)
	}

	return Changes{
		Diff:     strings.Join(parts, ""),
		Files:    slices.Sorted(maps.Keys(c.changed)),
		Ignored:  c.ignored,
		Problems: c.problems,
	}, err
}

// diffParts returns the diff from the base to a tree, file by file.
func (o *objects) diffParts(ctx context.Context, tree, attributes string) ([]string, error) {
	info := filepath.Join(o.repo.Dir, ".git", "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(info, "attributes"), []byte(attributes), 0o600); err != nil {
		return nil, err
	}

	var diff strings.Builder
	args := []string{"diff-tree", "-r", "--patch", "--binary", "--full-index", "--find-renames", o.commit, tree}
	if err := o.repo.Stream(ctx, nil, &diff, args...); err != nil {
		return nil, err
	}

	return splitDiff(diff.String()), nil
}

func splitDiff(diff string) []string {
	var parts []string
	for rest := diff; rest != ""; {
		end := strings.Index(rest, "\n"+fileHeader) + 1
		if end == 0 {
			end = len(rest)
		}
		parts = append(parts, rest[:end])
		rest = rest[end:]
	}
	return parts
}

// pathOf is a part's file as it is now called, in git's quotes if it needs them.
func pathOf(part string) string {
	if _, rest, isRenamed := strings.Cut(part, "\nrename to "); isRenamed {
		path, _, _ := strings.Cut(rest, "\n")
		return path
	}

	// The header has the path twice, after a/ and after b/.
	header, _, _ := strings.Cut(part, "\n")
	paths := strings.TrimPrefix(header, fileHeader)
	return strings.Replace(paths[:len(paths)/2], "a/", "", 1)
}

// Largest names the file that takes up most of a Diff that is not empty.
func (c Changes) Largest() string {
	return pathOf(slices.MaxFunc(splitDiff(c.Diff), func(a, b string) int { return len(a) - len(b) }))
}

// isBinary tells whether a part holds bytes that JSON and the wire's pages cannot carry.
func isBinary(part string) bool {
	return !utf8.ValidString(part) || strings.ContainsRune(part, 0)
}

// encodeBinary replaces those parts, and only those, with git's binary form, which is plain text.
func (o *objects) encodeBinary(ctx context.Context, c *comparison, tree string, parts []string) ([]string, error) {
	binaryParts, err := o.diffParts(ctx, tree, allBinary)
	if err != nil {
		return nil, err
	}
	encoded := map[string]string{}
	for _, part := range binaryParts {
		encoded[partKey(part)] = part
	}

	var result []string
	for _, part := range parts {
		if !isBinary(part) {
			result = append(result, part)
			continue
		}

		replacement := encoded[partKey(part)]
		if replacement == "" || isBinary(replacement) { // git has no binary form for a symlink
			c.refuse(pathOf(part), "is not UTF-8, and git cannot encode this change to it")
			continue
		}
		result = append(result, replacement)
	}
	return result, nil
}

// partKey is a part's paths and hashes. A file that becomes a symlink has two parts with the same paths.
func partKey(part string) string {
	_, rest, _ := strings.Cut(part, "\nindex ")
	hashes, _, _ := strings.Cut(rest, "\n")
	return pathOf(part) + " " + hashes
}
