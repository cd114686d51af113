package markdown

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const (
	// These bound the markup, which is about 80 bytes a line and 300 a file. Real changes reach
	// the size limit of a patch first.
	maxPatchLines = 10_000
	maxPatchFiles = 1500

	foldFileAfter  = 300  // lines of one file
	foldPatchAfter = 1500 // lines of all the open files
)

// RenderPatch returns the HTML of a unified diff, file by file. It shows every line, whether or not
// it makes sense of it.
func RenderPatch(patch string) string {
	patch = strings.ToValidUTF8(strings.TrimPrefix(patch, "\ufeff"), "\ufffd")
	if strings.Count(patch, "\n") > maxPatchLines {
		return asText(patch)
	}
	preamble, files := splitFiles(readDiff(patch, false))
	if len(files) == 0 || len(files) > maxPatchFiles {
		return asText(patch)
	}
	var total changes
	for _, file := range files {
		total.added += file.added
		total.removed += file.removed
	}
	var o output
	o.write(`<div class="patch"><p class="patch-total">`, count(len(files), "file"), total.html(), "</p>\n")
	if strings.TrimSpace(preamble) != "" {
		o.write(asText(preamble))
	}
	shown := 0
	for _, file := range files {
		open := len(file.lines) <= foldFileAfter && shown+len(file.lines) <= foldPatchAfter
		if open {
			shown += len(file.lines)
		}
		o.patchFile(file, open)
	}
	o.write("</div>\n")
	return o.String()
}

type changes struct{ added, removed int }

func (c changes) html() string {
	return fmt.Sprintf(` <span class="patch-added">+%d</span> <span class="patch-removed">−%d</span>`, c.added, c.removed)
}

type patchFile struct {
	changes
	lines            []diffLine
	oldPath, newPath string
	status           string
	lastNumber       int
}

func splitFiles(lines []diffLine) (preamble string, files []*patchFile) {
	var before strings.Builder
	for _, line := range lines {
		if line.kind == fileStart || line.kind == hunkHeader && files == nil {
			files = append(files, &patchFile{})
		}
		if files == nil {
			before.WriteString(line.text + "\n")
		} else {
			files[len(files)-1].add(line)
		}
	}
	return before.String(), files
}

func (f *patchFile) add(line diffLine) {
	f.lines = append(f.lines, line)
	f.lastNumber = max(f.lastNumber, line.old, line.new)
	switch line.kind {
	case addedLine:
		f.added++
	case removedLine:
		f.removed++
	case fileStart, fileHeader:
		f.readHeader(strings.TrimSuffix(line.text, "\r"))
	}
}

// readHeader lets later lines win, since the ---, +++ and rename lines are what git acts on.
func (f *patchFile) readHeader(text string) {
	var rest string
	starts := func(prefix string) (ok bool) {
		rest, ok = strings.CutPrefix(text, prefix)
		return ok
	}
	switch {
	case starts("diff --git "):
		start := max(strings.LastIndex(rest, " b/"), strings.LastIndex(rest, ` "b/`))
		f.newPath = readPath(rest[start+1:], "b/")
	case starts("new file mode"), starts("--- /dev/null"):
		f.status = "new"
	case starts("deleted file mode"), starts("+++ /dev/null"):
		f.status = "deleted"
	case starts("--- "):
		f.oldPath = readPath(rest, "a/")
	case starts("+++ "):
		f.newPath = readPath(rest, "b/")
	case starts("rename from "):
		f.oldPath, f.status = readPath(rest, ""), "renamed"
	case starts("copy from "):
		f.oldPath, f.status = readPath(rest, ""), "copied"
	case starts("rename to "), starts("copy to "):
		f.newPath = readPath(rest, "")
	case starts("new mode "):
		f.status = cmp.Or(f.status, "mode changed")
	case starts("Binary files "), starts("GIT binary patch"):
		f.status = strings.TrimSpace(f.status + " binary")
	}
}

// readPath drops the date that diff adds, and undoes git's quoting of unusual names.
func readPath(s, prefix string) string {
	s, _, _ = strings.Cut(s, "\t")
	if unquoted, err := strconv.Unquote(s); err == nil && strings.HasPrefix(s, `"`) {
		s = strings.ToValidUTF8(unquoted, "\ufffd")
	}
	return strings.TrimPrefix(s, prefix)
}

func (f *patchFile) title() string {
	if f.oldPath != "" && f.newPath != "" && f.oldPath != f.newPath {
		return f.oldPath + " → " + f.newPath
	}
	return cmp.Or(f.newPath, f.oldPath, "Unnamed file")
}

func (o *output) patchFile(f *patchFile, open bool) {
	o.write(`<details class="patch-file"`)
	if open {
		o.write(" open")
	}
	o.write(`><summary><code class="patch-path">`, escape(f.title()), "</code>")
	if f.status != "" {
		o.write(` <span class="patch-status">`, f.status, "</span>")
	}
	o.write(f.html(), "</summary>", openCode)

	// Where even the headers end in CRLF, it tells nothing about the file.
	marksCR := !strings.HasSuffix(f.lines[0].text, "\r")
	width := len(strconv.Itoa(f.lastNumber))
	for _, line := range f.lines {
		text, hasCR := strings.CutSuffix(line.text, "\r")
		o.write(`<span class="`, line.kind.class(), `"><span class="ln">`,
			lineNumber(line.old, width), lineNumber(line.new, width), "</span>", escape(text))
		if hasCR && marksCR {
			o.write(`<span class="cr">␍</span>`)
		}
		o.write("\n</span>")
	}
	o.write(closeCode, "</details>\n")
}

func lineNumber(n, width int) string {
	digits := ""
	if n > 0 {
		digits = strconv.Itoa(n)
	}
	return strings.Repeat(" ", width-len(digits)) + digits + " "
}
