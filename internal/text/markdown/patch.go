package markdown

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"agentgram/internal/text/patch"
)

// MaxWholePatch is the size of the largest patch that is rendered in one piece.
const MaxWholePatch = 128 << 10

const (
	// These bound the markup, which is about 80 bytes a line and 300 a file or a commit. Real changes reach
	// MaxWholePatch first.
	maxPatchLines = 10_000
	maxPatchParts = 1500

	foldFileAfter  = 300  // lines of one file
	foldPatchAfter = 1500 // lines of all the open files
)

// RenderPatch returns the HTML of a patch, commit by commit and file by file. It takes any bytes, and shows
// every line, whether or not it makes sense of it. A patch over MaxWholePatch yields nothing: RenderPatchPage
// shows those.
func RenderPatch(text string) string {
	if len(text) > MaxWholePatch {
		return ""
	}

	text = strings.TrimPrefix(text, "\ufeff")
	if strings.Count(text, "\n") > maxPatchLines {
		return asText(text)
	}

	parsed := patch.Parse(text)
	files := parsed.Files()
	if len(files) == 0 || len(files)+len(parsed.Commits) > maxPatchParts {
		return asText(text)
	}
	return renderCommits(parsed, parsed.Commits)
}

// renderCommits shows some of a patch under the totals of all of it.
func renderCommits(whole patch.Patch, commits []patch.Commit) string {
	var w patchWriter
	w.write(`<div class="patch">`)
	w.total(whole)
	for _, commit := range commits {
		w.commit(commit)
	}
	w.write("</div>\n")
	return w.String()
}

type patchWriter struct {
	output
	openLines int // in the files that are not folded
}

func (w *patchWriter) total(parsed patch.Patch) {
	var commits, added, removed int
	paths := map[string]bool{}
	for _, commit := range parsed.Commits {
		if len(commit.Files) > 0 {
			commits++
		}
		for _, file := range commit.Files {
			paths[file.Path] = true
			added += file.Added
			removed += file.Removed
		}
	}

	w.write(`<p class="patch-total">`)
	if commits > 1 {
		w.write(count(commits, "commit"), ", ")
	}
	w.write(count(len(paths), "file"))
	w.counts(added, removed)
	w.write("</p>\n")
}

func (w *patchWriter) counts(added, removed int) {
	fmt.Fprintf(w, ` <span class="patch-added">+%d</span> <span class="patch-removed">−%d</span>`, added, removed)
}

func (w *patchWriter) commit(commit patch.Commit) {
	w.write(`<div class="patch-commit">`)
	if commit.Header != "" {
		subject := cmp.Or(commit.Subject, "No subject")
		w.write(`<details class="patch-mail"><summary><span class="patch-subject">`, escape(subject), "</span>")
		w.write(` <span class="patch-author">`, escape(commit.Author), "</span></summary>")
		w.write(asText(commit.Header), "</details>\n")
	}

	w.note(commit.Message)
	for _, file := range commit.Files {
		w.file(file)
	}
	w.note(commit.Trailer)
	w.write("</div>\n")
}

// note shows the text around the files.
func (w *patchWriter) note(text string) {
	if strings.TrimSpace(text) != "" {
		w.write(asText(text))
	}
}

func (w *patchWriter) file(file patch.File) {
	w.write(`<details class="patch-file"`)
	if len(file.Lines) <= foldFileAfter && w.openLines+len(file.Lines) <= foldPatchAfter {
		w.openLines += len(file.Lines)
		w.write(" open")
	}

	w.write(`><summary><code class="patch-path">`, escape(file.Title()), "</code>")
	if status := file.Status(); status != "" {
		w.write(` <span class="patch-status">`, status, "</span>")
	}
	w.counts(file.Added, file.Removed)
	w.write("</summary>")

	if file.Err != nil {
		w.write(`<p class="patch-problem">This cannot be applied: `, escape(file.Err.Error()), ".</p>")
	}
	w.lines(file)
	w.write("</details>\n")
}

func (w *patchWriter) lines(file patch.File) {
	lastNumber := 0
	for _, line := range file.Lines {
		lastNumber = max(lastNumber, line.Old, line.New)
	}
	width := len(strconv.Itoa(lastNumber))

	w.write(openCode)
	for _, line := range file.Lines {
		text := line.Text
		if file.CRLF {
			text = strings.TrimSuffix(text, "\r")
		}
		text, hasCR := strings.CutSuffix(text, "\r")

		w.write(`<span class="`, lineClass(line.Kind), `">`)
		w.write(`<span class="ln">`, lineNumber(line.Old, width), lineNumber(line.New, width), "</span>")
		w.write(escape(text))
		if hasCR {
			w.write(`<span class="cr">␍</span>`)
		}
		w.write("\n</span>")
	}
	w.write(closeCode)
}

func lineClass(kind patch.Kind) string {
	switch kind {
	case patch.FileStart, patch.FileHeader, patch.BinaryData:
		return "line gh"
	case patch.HunkHeader:
		return "line gu"
	case patch.Added:
		return "line gi"
	case patch.Removed:
		return "line gd"
	default:
		return "line"
	}
}

func lineNumber(n, width int) string {
	digits := ""
	if n > 0 {
		digits = strconv.Itoa(n)
	}
	return strings.Repeat(" ", width-len(digits)) + digits + " "
}
