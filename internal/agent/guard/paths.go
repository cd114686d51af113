package guard

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

// pathJudge judges the paths of one call of a file tool.
type pathJudge struct {
	worktree string
	spec     sandbox.Spec
	dir      string // what relative paths start from
}

func (j pathJudge) checkCall(e event) error {
	tool := e.tool()
	switch tool.kind {
	case patches:
		return j.checkPatch(e.input.text("command"))
	case searches:
		return j.checkSearch(e)
	}
	return j.checkPath(e.input.text(tool.path), tool.kind == writes)
}

func (j pathJudge) checkPath(path string, write bool) error {
	path, err := j.absolute(path)
	if err != nil {
		return err
	}

	// After a symlink, the kernel and a client that cleans the path first disagree about "..".
	for _, reading := range slices.Compact([]string{path, filepath.Clean(path)}) {
		if err := j.checkReading(reading, write); err != nil {
			return err
		}
	}
	return j.checkOtherSpellings(path)
}

func (j pathJudge) absolute(path string) (string, error) {
	switch {
	case !isLiteral(path):
		return "", fmt.Errorf("give a plain path inside the task's worktree, %s, or use the shell", j.worktree)
	case filepath.IsAbs(path):
		return path, nil
	case !filepath.IsAbs(j.dir):
		return "", fmt.Errorf("the path is relative to an unknown folder: give an absolute one inside %s", j.worktree)
	}
	return j.dir + "/" + path, nil
}

// isLiteral tells whether every client takes a path as it is. They trim, expand and decode, each in its own way.
func isLiteral(path string) bool {
	if path == "" || path != strings.Trim(strings.TrimSpace(path), "\uFEFF") {
		return false
	}
	isExpanded := strings.ContainsAny(path[:1], `~@"'`) || strings.HasPrefix(path, "file:")
	if isExpanded || strings.ContainsAny(path, "\x00\\") {
		return false
	}
	decoded, err := url.PathUnescape(path)
	return err != nil || decoded == path
}

func (j pathJudge) checkReading(path string, write bool) error {
	resolved, err := sandbox.RealPath(path)
	if err != nil {
		return err
	}
	if !j.spec.Allows(resolved, write) {
		return fmt.Errorf("%s is outside the task's worktree, %s", path, j.worktree)
	}

	for _, name := range slices.Compact([]string{resolved, filepath.Clean(path)}) {
		relative, inside := strings.CutPrefix(name, j.worktree+"/")
		if inside && write && !worktree.Writable(relative) {
			return errors.New("a task cannot write git's own files or an agent's settings and instructions")
		}
		if err := j.checkNoClientFileAbove(name); err != nil {
			return err
		}
	}
	return nil
}

// checkNoClientFileAbove looks in each folder on the way to a path, as a client does when it touches that path.
func (j pathJudge) checkNoClientFileAbove(path string) error {
	for dir := path; sandbox.Within(j.worktree, dir); dir = filepath.Dir(dir) {
		for _, name := range worktree.ClientFiles() {
			if err := j.checkNoClientFile(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkNoClientFile refuses a client's settings or instructions at path. Only a command can have made them.
func (j pathJudge) checkNoClientFile(path string) error {
	_, err := os.Lstat(path)
	if err == nil && !slices.Contains(worktree.Frozen(j.worktree), path) {
		return fmt.Errorf("your client would load %s as its own settings: delete it, or use the shell", path)
	}
	return nil
}

// checkPatch judges every file that one of Codex's patches names.
func (j pathJudge) checkPatch(patch string) error {
	if len(patchHeaders(patch, "*** environment id")) > 0 {
		return errors.New("a task's patch cannot name another environment")
	}

	paths := patchPaths(patch)
	if len(paths) == 0 {
		return errors.New("the patch names no file")
	}
	for _, path := range paths {
		if err := j.checkPath(path, true); err != nil {
			return err
		}
	}
	return nil
}

func patchPaths(patch string) []string {
	return patchHeaders(patch, "*** add file", "*** update file", "*** delete file", "*** move to")
}

// patchHeaders returns the values of the headers with these names.
func patchHeaders(patch string, names ...string) []string {
	var values []string
	for line := range strings.SplitSeq(patch, "\n") {
		header, value, _ := strings.Cut(strings.TrimSuffix(line, "\r"), ":")
		if slices.Contains(names, strings.ToLower(strings.TrimSpace(header))) {
			values = append(values, strings.TrimPrefix(value, " "))
		}
	}
	return values
}
