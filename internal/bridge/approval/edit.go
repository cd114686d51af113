package approval

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxCompared is the largest file that a write is compared with.
const maxCompared = 1 << 20

// edit is a call that changes one file.
type edit struct {
	path          string
	before, after string
	// whole says that after replaces all that the file holds.
	whole bool
	// arguments names those that were read.
	arguments []string
}

// editTool names the arguments of a client's tool for changing a file. Without before, it writes all of it.
type editTool struct{ name, path, before, after string }

// editTools are Claude Code's and OpenCode's. Codex and Gemini CLI send a diff themselves.
func editTools() []editTool {
	return []editTool{
		{name: "Edit", path: "file_path", before: "old_string", after: "new_string"},
		{name: "Write", path: "file_path", after: "content"},
		{name: "edit", path: "filePath", before: "oldString", after: "newString"},
		{name: "write", path: "filePath", after: "content"},
	}
}

func (c call) edit() (edit, bool) {
	// An adapter's own request has the file's name after the tool's.
	name, _, _ := strings.Cut(c.Title, " ")

	for _, tool := range editTools() {
		path, hasPath := c.text(tool.path)
		before, hasBefore := c.text(tool.before)
		after, hasAfter := c.text(tool.after)
		if name != tool.name || !hasPath || !hasAfter || hasBefore != (tool.before != "") {
			continue
		}

		// To these tools, no old text means the whole file.
		e := edit{path: path, before: before, after: after, whole: before == ""}
		e.arguments = []string{tool.path, tool.before, tool.after}
		return e, true
	}
	return edit{}, false
}

// inProject returns where an edit lands, relative to the session's folder, if that is surely inside it.
func (c call) inProject(e edit) (relative string, ok bool) {
	// Clients differ on where "link/.." and a relative path lead.
	if !filepath.IsAbs(e.path) || slices.Contains(strings.Split(e.path, "/"), "..") {
		return "", false
	}

	target, err := realTarget(filepath.Clean(e.path))
	if err != nil || !c.folders.Allow(target) {
		return "", false
	}

	relative, err = filepath.Rel(c.folders.Readable[0], target)
	return relative, err == nil
}

// realTarget follows the links in a path whose last parts may not exist yet.
func realTarget(path string) (string, error) {
	_, err := os.Lstat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}

	parent, err := realTarget(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// describeEdit shows a diff. A file outside the project is not read for it, since that may hold secrets.
func (c call) describeEdit(e edit) string {
	name, inside := c.inProject(e)
	if !inside {
		name = e.path
	}

	heading := "Edit " + name
	if e.whole {
		info, err := os.Stat(e.path)
		heading = "Overwrite " + name

		if errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(e.path) {
			heading = "Create " + name
		}
		if err == nil && inside && info.Mode().IsRegular() && info.Size() <= maxCompared {
			// If it cannot be read, every line shows as new.
			present, _ := os.ReadFile(e.path)
			e.before = strings.ToValidUTF8(string(present), "\uFFFD")
		}
	}

	for _, flag := range []string{"replace_all", "replaceAll"} {
		if string(c.arguments[flag]) == "false" {
			e.arguments = append(e.arguments, flag)
		}
	}
	return c.describe(heading, e.arguments...) + "\n" + changedLines(e.before, e.after)
}

// changedLines is a unified diff without its headers. The line numbers of an excerpt would mislead.
func changedLines(before, after string) string {
	isOpen := func(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }
	if isOpen(before) || isOpen(after) {
		before = endLine(before)
		after = endLine(after)
	}

	_, hunks, changed := strings.Cut(udiff.Unified("before", "after", before, after), " @@\n")
	if !changed {
		return "(no change)"
	}

	lines := strings.Split(strings.TrimSuffix(hunks, "\n"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "@@") {
			lines[i] = "…"
		}
	}
	return strings.Join(lines, "\n")
}

func endLine(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}
