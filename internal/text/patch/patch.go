// Package patch reads a posted patch into commits and files, for everything that shows, searches or applies one.
//
// A page shows the files that Parse finds, and git is given only what Commit.Diff writes for those same files.
// Git never sees the posted text, so it cannot read another meaning into it.
package patch

import (
	"regexp"
	"strings"
	"sync"
)

// Patch is one diff, or a series of them as git format-patch writes it.
type Patch struct {
	Base    string // the full id in a base-commit line, if there is one
	Commits []Commit
}

// Commit is one mail of a series, or a diff that is not in a mail. Header, Message, the lines of Files and
// Trailer together are all of its text.
type Commit struct {
	Subject string // decoded, and without its [PATCH] prefix
	Author  string // the name that the mail gives, which nothing proves
	Body    string // the commit's message after its subject

	Header  string // the mail's header, or empty
	Message string // everything else before the first file
	Files   []File
	Trailer string // what follows the last file, such as a signature
}

var baseLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^base-commit: ([0-9a-f]{40}|[0-9a-f]{64})\s*$`)
})

// Parse reads any bytes and drops no line. A file that cannot be applied as it is shown has an Err.
func Parse(text string) Patch {
	text = strings.TrimPrefix(text, "\ufeff")

	var p Patch
	firstLine := 1
	for _, part := range splitSeries(text) {
		commit, diff := readMail(part)
		linesBefore := strings.Count(commit.Header, "\n") + strings.Count(commit.Message, "\n")
		commit.readDiff(diff, firstLine+linesBefore)
		firstLine += strings.Count(part, "\n")

		p.Commits = append(p.Commits, commit)
		if p.Base == "" {
			p.Base = commit.base()
		}
	}
	return p
}

// Files returns the files of all the commits, in order.
func (p Patch) Files() []File {
	var files []File
	for _, commit := range p.Commits {
		files = append(files, commit.Files...)
	}
	return files
}

// Err is the first reason why the patch cannot be applied as it is shown.
func (p Patch) Err() error {
	files := p.Files()
	if len(files) == 0 {
		return errNoFiles
	}
	for _, file := range files {
		if file.Err != nil {
			return file.Err
		}
	}
	return nil
}

// Diff writes the commit's files in git's own form, with the prefixes a/ and b/. It leaves out those with an Err.
func (c Commit) Diff() string {
	var diff strings.Builder
	for _, file := range c.Files {
		diff.WriteString(file.Diff())
	}
	return diff.String()
}

// readDiff divides diff, which starts at the given line of the patch, into files and the text around them.
func (c *Commit) readDiff(diff string, firstLine int) {
	lines := readLines(diff, false)

	end := len(lines)
	for end > 0 && lines[end-1].Kind == Other {
		end--
	}
	if end == 0 {
		c.Message += diff
		return
	}
	c.Trailer = joinLines(lines[end:])

	var starts []int
	for i, line := range lines {
		// A hunk that no file's header precedes is shown as a file without a name.
		if line.Kind == FileStart || line.Kind == HunkHeader && starts == nil {
			starts = append(starts, i)
		}
	}
	c.Message += joinLines(lines[:starts[0]])

	for i, start := range starts {
		next := end
		if i+1 < len(starts) {
			next = starts[i+1]
		}
		c.Files = append(c.Files, readFile(lines[start:next], firstLine+start))
	}
}

// base finds the base-commit line. One in a commit's own message is only part of that message.
func (c Commit) base() string {
	text := c.Trailer
	if c.Header == "" || len(c.Files) == 0 {
		text += c.Message
	}
	if match := baseLine().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func joinLines(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text)
		text.WriteByte('\n')
	}
	return text.String()
}
