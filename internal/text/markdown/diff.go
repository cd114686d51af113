package markdown

import (
	"strconv"
	"strings"
)

type lineKind int

const (
	otherLine lineKind = iota // a commit message, a file's mode, anything unknown
	fileStart                 // the first header line of a file
	fileHeader
	hunkHeader
	contextLine
	addedLine
	removedLine
)

func (k lineKind) class() string {
	return [...]string{"line", "line gh", "line gh", "line gu", "line", "line gi", "line gd"}[k]
}

// diffLine is a line of a diff, with its numbers in the old and the new file, or 0.
type diffLine struct {
	kind     lineKind
	text     string
	old, new int
}

// side is where a hunk has got to in the old or the new file.
type side struct{ next, left int }

func (s *side) take() (number int) {
	s.left--
	if s.next == 0 {
		return 0
	}
	s.next++
	return s.next - 1
}

// readSide reads "12,3" or "12".
func readSide(s string) side {
	first, length, hasLength := strings.Cut(s, ",")
	if !hasLength {
		length = "1"
	}
	next, _ := strconv.ParseUint(first, 10, 24)
	left, _ := strconv.ParseUint(length, 10, 24)
	return side{int(next), int(left)}
}

// diffReader follows the counts in hunk headers, as git does, to tell a removed "-- comment" from
// the next file. Hand-written counts are often too low, so a hunk also runs on past them.
type diffReader struct {
	inHeader, inHunk bool
	old, new         side
}

// readDiff classifies every line of text, and drops none. In a sketch, changes need no hunk header.
func readDiff(text string, sketch bool) []diffLine {
	texts := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	lines := make([]diffLine, len(texts))
	var r diffReader
	for i, text := range texts {
		r.inHunk = r.inHunk || sketch && !r.inHeader
		namesFiles := strings.HasPrefix(text, "--- ") && i+1 < len(texts) && strings.HasPrefix(texts[i+1], "+++ ")
		lines[i] = r.read(text, namesFiles)
	}
	return lines
}

func (r *diffReader) read(text string, namesFiles bool) diffLine {
	line := diffLine{text: text}
	text = strings.TrimSuffix(text, "\r")
	counted := r.old.left > 0 || r.new.left > 0
	switch {
	case strings.HasPrefix(text, "diff -"), namesFiles && !counted && !r.inHeader:
		line.kind, *r = fileStart, diffReader{inHeader: true}
	case strings.HasPrefix(text, "@@"):
		line.kind, *r = hunkHeader, diffReader{inHunk: true}
		if fields := strings.SplitN(text, " ", 4); len(fields) == 4 {
			r.old, r.new = readSide(strings.TrimPrefix(fields[1], "-")), readSide(strings.TrimPrefix(fields[2], "+"))
		}
	case r.inHeader:
		line.kind, r.inHeader = fileHeader, !strings.HasPrefix(text, "+++ ")
	case !r.inHunk, strings.HasPrefix(text, `\`), text == "" && !counted:
	case text == "-- " && !counted: // the signature that git format-patch adds
		r.inHunk = false
	case strings.HasPrefix(text, "+"):
		line.kind, line.new = addedLine, r.new.take()
	case strings.HasPrefix(text, "-"):
		line.kind, line.old = removedLine, r.old.take()
	case strings.HasPrefix(text, " "), counted:
		line.kind, line.old, line.new = contextLine, r.old.take(), r.new.take()
	case r.old.next+r.new.next > 0: // only a hunk without numbers runs on past other text
		r.inHunk = false
	}
	return line
}
