package patch

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is the part that a line plays in a diff.
type Kind int

// The kinds of line.
const (
	Other      Kind = iota // text that changes nothing
	FileStart              // the first line of a file's header
	FileHeader             // any later line of it
	BinaryData
	HunkHeader
	Context
	Added
	Removed
	NoNewline // says that the line before it has no line break
)

// Line is one line of a diff.
type Line struct {
	Kind     Kind
	Text     string // as it was sent, without its LF
	Old, New int    // its numbers in the old and the new file, or 0
}

// Sketch classifies the lines of a diff that is only quoted, in which changes need no header.
func Sketch(text string) []Line {
	return readLines(text, true)
}

func readLines(text string, sketch bool) []Line {
	texts := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	lines := make([]Line, len(texts))

	var r lineReader
	for i := range texts {
		if sketch && r.place == outside {
			r.place = inHunk
		}
		lines[i] = r.read(texts[i:])
	}
	return lines
}

type place int

const (
	outside place = iota
	inHeader
	inBinaryData
	afterBinaryData
	inHunk
)

// lineReader follows the counts in hunk headers, as git does, to tell a removed "-- comment" from the next file.
// Hand-written counts are often too low, so a hunk also runs on past them.
type lineReader struct {
	place    place
	old, new side
}

// read classifies the first of the remaining lines.
func (r *lineReader) read(remaining []string) Line {
	line := Line{Text: remaining[0]}
	text := strings.TrimSuffix(line.Text, "\r")

	switch {
	case r.startsFile(remaining):
		line.Kind = FileStart
		*r = lineReader{place: inHeader}
	case strings.HasPrefix(text, "@@"):
		line.Kind = HunkHeader
		r.startHunk(text)
	case r.place == inHeader:
		line.Kind = r.readHeader(text)
	case r.place == inBinaryData, r.place == afterBinaryData:
		line.Kind = r.readBinary(text)
	case r.place == inHunk:
		line.Kind = r.readHunk(text)
	}

	if line.Kind == Context || line.Kind == Removed {
		line.Old = r.old.take()
	}
	if line.Kind == Context || line.Kind == Added {
		line.New = r.new.take()
	}
	return line
}

func (r *lineReader) startsFile(remaining []string) bool {
	text := remaining[0]
	switch {
	case hasAnyPrefix(text, "diff --git ", "diff --cc ", "diff --combined "):
		return true
	case strings.HasPrefix(text, "diff -"):
		return namesFiles(remaining[1:])
	case r.place == inHeader, r.expectsLines():
		return false
	default:
		// Between its files, diff -r reports a changed binary file in one line.
		return namesFiles(remaining) || isBinaryNote(text)
	}
}

func namesFiles(lines []string) bool {
	return len(lines) >= 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func isBinaryNote(text string) bool {
	return strings.HasPrefix(text, "Binary files ") && strings.HasSuffix(strings.TrimSpace(text), " differ")
}

func (r *lineReader) readHeader(text string) Kind {
	switch {
	case text == "GIT binary patch":
		r.place = afterBinaryData
	case strings.HasPrefix(text, "+++ "), isBinaryNote(text):
		r.place = outside
	case !hasAnyPrefix(text, "--- ", "index ", "old mode ", "new mode ", "new file mode ", "deleted file mode ",
		"rename from ", "rename to ", "copy from ", "copy to ", "similarity index ", "dissimilarity index "):
		r.place = outside
		return Other
	}
	return FileHeader
}

// readBinary reads blocks that start with their size and end with an empty line.
func (r *lineReader) readBinary(text string) Kind {
	switch {
	case r.place == inBinaryData && text == "":
		r.place = afterBinaryData
	case hasAnyPrefix(text, "literal ", "delta "):
		r.place = inBinaryData
	case r.place == afterBinaryData:
		r.place = outside
		return Other
	}
	return BinaryData
}

func (r *lineReader) startHunk(header string) {
	*r = lineReader{place: inHunk}

	fields := strings.SplitN(header, " ", 4)
	if len(fields) == 4 {
		r.old = readSide(strings.TrimPrefix(fields[1], "-"))
		r.new = readSide(strings.TrimPrefix(fields[2], "+"))
	}
}

func (r *lineReader) readHunk(text string) Kind {
	isSignature := text == "-- " || text == "--"
	hasNumbers := r.old.next+r.new.next > 0

	switch {
	case strings.HasPrefix(text, `\`):
		return NoNewline
	case isSignature && hasNumbers && !r.expectsLines():
		r.place = outside
	case strings.HasPrefix(text, "+"):
		return Added
	case strings.HasPrefix(text, "-"):
		return Removed
	case strings.HasPrefix(text, " "), r.expectsLines():
		return Context
	case text != "" && hasNumbers: // only a hunk without numbers runs on past other text
		r.place = outside
	}
	return Other
}

func (r *lineReader) expectsLines() bool {
	return r.old.left > 0 || r.new.left > 0
}

// side is where a hunk has got to in the old or the new file.
type side struct{ next, left int }

// readSide reads "12,3" or "12".
func readSide(s string) side {
	first, length, hasLength := strings.Cut(s, ",")
	if !hasLength {
		length = "1"
	}
	next, _ := strconv.ParseUint(first, 10, 24)
	left, _ := strconv.ParseUint(length, 10, 24)
	return side{next: int(next), left: int(left)}
}

func (s *side) take() (number int) {
	s.left--
	if s.next == 0 {
		return 0
	}
	s.next++
	return s.next - 1
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
