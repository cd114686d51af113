package markdown

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/text/invisible"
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
// every line that is not routine, whether or not it makes sense of it. A patch over MaxWholePatch yields nothing:
// RenderPatchPage shows those.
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
	words     patch.WordComparer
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
	lines := slices.DeleteFunc(slices.Clone(file.Lines), file.Routine)

	w.write(`<details class="patch-file"`)
	if len(lines) <= foldFileAfter && w.openLines+len(lines) <= foldPatchAfter {
		w.openLines += len(lines)
		w.write(" open")
	}

	w.write(`><summary><code class="patch-path">`, escape(file.Title()), "</code>")
	if status := file.Status(); status != "" {
		w.write(` <span class="patch-status">`, status, "</span>")
	}
	if !file.Binary {
		w.counts(file.Added, file.Removed)
	}
	w.write("</summary>")

	if file.Err != nil {
		w.write(`<p class="patch-problem">This cannot be applied: `, escape(file.Err.Error()), ".</p>")
	}
	if remark := file.Remark(); remark != "" {
		w.write(`<p class="patch-remark">`, remark, "</p>")
	}
	if len(lines) > 0 {
		w.lines(lines, file.CRLF)
	}
	w.write("</details>\n")
}

// lines changes the texts of those that it is given. With crlf, a line's last CR is not the file's own.
func (w *patchWriter) lines(lines []patch.Line, crlf bool) {
	lastNumber := 0
	endsInCR := make([]bool, len(lines))
	for i := range lines {
		line := &lines[i]
		lastNumber = max(lastNumber, line.Old, line.New)
		if crlf {
			line.Text = strings.TrimSuffix(line.Text, "\r")
		}
		line.Text, endsInCR[i] = strings.CutSuffix(line.Text, "\r")

		// Whether a character is spelled out depends on its neighbours, so this comes before a line is cut up.
		line.Text = invisible.SpellBytes(line.Text)
	}
	width := len(strconv.Itoa(lastNumber))
	edits := w.words.Compare(lines)

	w.write(openCode)
	for i, line := range lines {
		w.write(`<span class="`, lineClass(line.Kind), `">`)
		w.write(`<span class="ln">`, lineNumber(line.Old, width), lineNumber(line.New, width), "</span>")
		if pieces := edits[i]; pieces != nil {
			w.editedLine(line, pieces)
		} else {
			w.write(html.EscapeString(line.Text))
		}
		if endsInCR[i] {
			w.write(`<span class="cr">␍</span>`)
		}
		w.write("\n</span>")
	}
	w.write(closeCode)
}

func (w *patchWriter) editedLine(line patch.Line, pieces []patch.Piece) {
	element := "ins"
	if line.Kind == patch.Removed {
		element = "del"
	}

	w.write("<span>", line.Text[:1])
	for _, piece := range pieces {
		if piece.Changed {
			w.write("<", element, ">", html.EscapeString(piece.Text), "</", element, ">")
		} else {
			w.write(html.EscapeString(piece.Text))
		}
	}
	w.write("</span>")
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
