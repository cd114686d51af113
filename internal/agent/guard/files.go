package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
)

// commandPatience is how long a file tool waits for a command that was started along with it.
const commandPatience = 2 * time.Second

// fileCall is a call that the client carries out itself, outside the sandbox, so its paths are judged beforehand.
type fileCall struct {
	task  *taskstore.Task
	reach sandbox.Spec
	dir   string // what relative paths start from
}

func (c fileCall) judge(tool tool, input arguments) error {
	// A running command could swap a judged path for a symlink before the client opens it.
	release, err := c.task.ExcludeCommands(commandPatience)
	if err != nil {
		return errors.New("file tools wait while one of the task's commands is running: use the shell, or stop that command")
	}
	defer release()

	switch path := input.text(tool.path); tool.kind {
	case patches:
		err = c.checkPatch(input.text("command"))
	case searches:
		err = c.checkSearch(path, input.text(tool.pattern))
	default:
		err = c.checkPath(path, tool.kind == writes)
	}
	if err != nil {
		return err
	}
	return c.task.NoteFileTool()
}

func (c fileCall) checkPath(path string, write bool) error {
	// Clients trim, expand and decode paths, each in its own way.
	decoded, _ := url.PathUnescape(path)
	if path == "" || path != strings.Trim(strings.TrimSpace(path), "\uFEFF") || strings.ContainsAny(path[:1], "~@\"'") ||
		strings.HasPrefix(path, "file:") || strings.ContainsAny(path, "\x00\\") || (decoded != "" && decoded != path) {
		return fmt.Errorf("give a plain path inside the task's worktree, %s, or use the shell", c.task.Worktree)
	}
	if !filepath.IsAbs(path) {
		if !filepath.IsAbs(c.dir) {
			return fmt.Errorf("the path is relative to an unknown folder: give an absolute one inside %s", c.task.Worktree)
		}
		path = c.dir + "/" + path
	}
	// After a symlink, the kernel and a client that cleans the path first disagree about "..".
	for _, reading := range slices.Compact([]string{path, filepath.Clean(path)}) {
		if err := c.checkReading(reading, write); err != nil {
			return err
		}
	}
	// A client may also try another Unicode form of a name, or another kind of space in it.
	if slices.ContainsFunc([]byte(strings.TrimPrefix(path, c.task.Worktree)), func(b byte) bool { return b <= ' ' || b > '~' }) {
		return c.checkTree()
	}
	return nil
}

func (c fileCall) checkReading(path string, write bool) error {
	resolved, err := sandbox.RealPath(path)
	if err != nil {
		return err
	}
	if !c.reach.Allows(resolved, write) {
		return fmt.Errorf("%s is outside the task's worktree, %s", path, c.task.Worktree)
	}
	for _, name := range slices.Compact([]string{resolved, filepath.Clean(path)}) {
		inside, ok := strings.CutPrefix(name, c.task.Worktree+"/")
		if ok && write && !worktree.Writable(inside) {
			return errors.New("a task cannot write git's own files or an agent's settings and instructions")
		}
		for dir := name; sandbox.Within(c.task.Worktree, dir); dir = filepath.Dir(dir) {
			for _, file := range worktree.ClientFiles() {
				if err := c.checkNotPlanted(filepath.Join(dir, file)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkNotPlanted refuses a client's file, which the client would load on touching the folder. Only
// a command can have made it.
func (c fileCall) checkNotPlanted(path string) error {
	if _, err := os.Lstat(path); err == nil && !slices.Contains(worktree.Frozen(c.task.Worktree), path) {
		return fmt.Errorf("your client would load %s as its own settings: delete it, or use the shell", path)
	}
	return nil
}

func (c fileCall) checkSearch(dir, glob string) error {
	// Of all that a glob can spell, only one group of endings is known not to lead upwards.
	start, endings, grouped := strings.Cut(glob, "{")
	odd := func(text, allowed string) bool {
		return slices.ContainsFunc([]byte(text), func(b byte) bool { return !plain(b) && strings.IndexByte(allowed, b) < 0 })
	}
	if odd(start, "*?") || strings.HasPrefix(start, "/") || strings.Contains(start, "..") ||
		(grouped && (odd(endings, ",}") || strings.ContainsAny(endings, "./"))) {
		return errors.New("give a simple pattern relative to the folder, such as **/*.go, or search with the shell")
	}
	if dir == "" {
		dir = "."
	}
	if err := c.checkPath(dir, false); err != nil {
		return err
	}
	return c.checkTree()
}

// checkTree is for calls whose paths cannot be known. It refuses a worktree that holds a way out:
// a symlink, a client's file, or another repository, whose config a client's `git grep` would obey.
func (c fileCall) checkTree() error {
	own := filepath.Join(c.task.Worktree, ".git")
	return filepath.WalkDir(c.task.Worktree, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case worktree.IsClientFile(entry.Name()):
			return c.checkNotPlanted(path)
		case !sandbox.Within(own, path) && (strings.EqualFold(entry.Name(), ".git") || strings.EqualFold(entry.Name(), "HEAD")):
			return fmt.Errorf("%s may belong to another git repository: use the shell", path)
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := sandbox.RealPath(path); err != nil || !sandbox.Within(c.task.Worktree, target) || sandbox.Within(own, target) {
				return fmt.Errorf("the symlink %s leads out of the task's files: delete it, or use the shell", path)
			}
		}
		return nil
	})
}

// checkPatch judges every file that one of Codex's patches names.
func (c fileCall) checkPatch(patch string) error {
	named := false
	for line := range strings.SplitSeq(patch, "\n") {
		header, path, _ := strings.Cut(strings.TrimSuffix(line, "\r"), ":")
		switch strings.ToLower(strings.TrimSpace(header)) {
		case "*** add file", "*** update file", "*** delete file", "*** move to":
			named = true
			if err := c.checkPath(strings.TrimPrefix(path, " "), true); err != nil {
				return err
			}
		case "*** environment id":
			return errors.New("a task's patch cannot name another environment")
		}
	}
	if !named {
		return errors.New("the patch names no file")
	}
	return nil
}
