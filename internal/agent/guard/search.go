package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/sandbox"
)

// checkSearch judges a call whose paths cannot be known beforehand, by what the searched folder holds.
func (j pathJudge) checkSearch(e event) error {
	tool := e.tool()
	if !isSimpleGlob(e.input.text(tool.pattern)) {
		return errors.New("give a simple pattern relative to the folder, such as **/*.go, or search with the shell")
	}

	dir := cmp.Or(e.input.text(tool.path), ".")
	if err := j.checkPath(dir, false); err != nil {
		return err
	}

	// Claude Code's Grep is ripgrep, which follows no symlink and runs no git unless its settings say so.
	if e.Tool == "Grep" && os.Getenv("RIPGREP_CONFIG_PATH") == "" {
		return nil
	}

	dir, _ = j.absolute(dir) // It was just checked.
	for _, reading := range slices.Compact([]string{dir, filepath.Clean(dir)}) {
		resolved, err := sandbox.RealPath(reading)
		if err != nil {
			return err
		}
		if err := j.checkSearchedFolder(resolved, tool.readsFolder, map[string]bool{}); err != nil {
			return err
		}
	}
	return nil
}

// isSimpleGlob tells whether a glob cannot lead upwards. Of groups, only one of endings is known not to.
func isSimpleGlob(glob string) bool {
	start, endings, _ := strings.Cut(glob, "{")
	return isPlain(start, "*?") && !strings.HasPrefix(start, "/") && !strings.Contains(start, "..") &&
		isPlain(endings, ",}") && !strings.ContainsAny(endings, "./")
}

// checkSearchedFolder refuses a folder from which a search could get out: through a symlink, or through another
// repository, whose config a client's `git grep` would obey. seen holds the folders that were checked already.
func (j pathJudge) checkSearchedFolder(dir string, readsFiles bool, seen map[string]bool) error {
	if seen[dir] || !sandbox.Within(j.worktree, dir) {
		return nil // Outside the worktree is only what the owner has opened.
	}
	seen[dir] = true

	for above := dir; sandbox.Within(j.worktree, above); above = filepath.Dir(above) {
		if err := j.checkNoRepository(filepath.Join(above, ".git"), filepath.Join(above, "HEAD")); err != nil {
			return err
		}
	}

	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return ignoreMissing(err)
		case strings.EqualFold(entry.Name(), ".git"), strings.EqualFold(entry.Name(), "HEAD"):
			return j.checkNoRepository(path)
		case entry.Type()&fs.ModeSymlink == 0:
			return nil
		}

		// A search for names learns nothing from a link to a file, such as the python of a virtual environment.
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && !readsFiles {
			return nil
		}
		target, err := j.checkLink(path)
		if err != nil || sandbox.Within(dir, target) {
			return err
		}
		return j.checkSearchedFolder(target, readsFiles, seen)
	})
}

// checkNoRepository refuses any of these parts of a repository that exists and is not the worktree's own.
func (j pathJudge) checkNoRepository(paths ...string) error {
	for _, path := range paths {
		_, err := os.Lstat(path)
		if err == nil && !sandbox.Within(filepath.Join(j.worktree, ".git"), path) {
			return fmt.Errorf("%s may belong to another git repository: search another folder, or use the shell", path)
		}
	}
	return nil
}

// checkLink returns where a symlink leads, and refuses one that leaves the task's files.
func (j pathJudge) checkLink(path string) (string, error) {
	target, err := sandbox.RealPath(path)
	if err != nil || !sandbox.Within(j.worktree, target) || sandbox.Within(filepath.Join(j.worktree, ".git"), target) {
		return "", fmt.Errorf("the symlink %s leads out of the task's files: "+
			"name a folder that does not hold it, or use the shell", path)
	}
	return target, nil
}
