package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// The modes that git stores.
const (
	Regular    os.FileMode = 0o100644
	Executable os.FileMode = 0o100755
	Symlink    os.FileMode = 0o120000
	Submodule  os.FileMode = 0o160000
)

// Change is what happens to a file as a whole. It is empty for one that is only edited.
type Change string

// The changes, in the words that a page shows.
const (
	New     Change = "new"
	Deleted Change = "deleted"
	Renamed Change = "renamed"
	Copied  Change = "copied"
)

// File is what a commit does to one file.
type File struct {
	OldPath, Path string // from the top of the repository; they differ only in a rename or a copy
	Change        Change
	OldMode, Mode os.FileMode // 0 if the diff does not say; they differ only if the mode changes
	Binary        bool

	Lines          []Line // its header too
	Added, Removed int
	CRLF           bool // even its header's lines end in CRLF, so those ends are not the file's own

	Err error // why it cannot be applied as it is shown

	parsed *gitdiff.File
}

// Diff writes the file's change in git's own form. It is empty if the file has an Err.
func (f File) Diff() string {
	if f.Err != nil {
		return ""
	}
	return f.parsed.String()
}

// LacksContext reports whether a hunk has only its line numbers to say where it goes, as after git diff -U0.
func (f File) LacksContext() bool {
	if f.Err != nil || f.Change == New || f.Change == Deleted {
		return false
	}
	return slices.ContainsFunc(f.parsed.TextFragments, func(hunk *gitdiff.TextFragment) bool {
		return hunk.LeadingContext+hunk.TrailingContext == 0
	})
}

// BinaryData returns at most limit bytes of what a binary file's diff publishes: the new contents and then the old,
// each whole or as a delta. It is empty for a text file.
func (f File) BinaryData(limit int) []byte {
	if f.parsed == nil {
		return nil
	}

	var data bytes.Buffer
	for _, block := range []*gitdiff.BinaryFragment{f.parsed.BinaryFragment, f.parsed.ReverseBinaryFragment} {
		if block != nil {
			// What a damaged block gives before its error is published all the same.
			_, _ = io.CopyN(&data, block.Data(), int64(limit-data.Len()))
		}
	}
	return data.Bytes()
}

// readFile reads the lines of one file, the first of which has the given number in the patch.
func readFile(lines []Line, number int) File {
	f := File{Lines: lines, CRLF: endInCR(lines)}

	var h header
	var source strings.Builder
	for _, line := range lines {
		text := line.Text
		if f.CRLF {
			text = strings.TrimSuffix(text, "\r")
		}

		switch line.Kind {
		case FileStart, FileHeader:
			text = h.read(strings.TrimSuffix(text, "\r"))
		case Added:
			f.Added++
		case Removed:
			f.Removed++
		}
		source.WriteString(text + "\n")
	}
	if lines[len(lines)-1].Kind == BinaryData {
		source.WriteString("\n") // the empty line that ends the data is easily trimmed off
	}

	paths := h.paths()
	f.OldPath = cleanPath(paths.old)
	f.Path = cleanPath(paths.new)

	err := f.parse(source.String(), &h)
	if err == nil && !h.agrees(paths) {
		err = errNamesDiffer
	}
	if err != nil {
		f.Err = fmt.Errorf("the diff at line %d %w", number, err)
	}
	return f
}

// endInCR allows for a last line that lost its line break.
func endInCR(lines []Line) bool {
	for _, line := range lines[:max(1, len(lines)-1)] {
		if !strings.HasSuffix(line.Text, "\r") {
			return false
		}
	}
	return true
}

// parse has go-gitdiff read the file's text, in which the names are placeholders.
func (f *File) parse(source string, h *header) error {
	if isBinaryNote(f.Lines[0].Text) {
		f.Binary = true
		return errNoBinaryData
	}
	if hasAnyPrefix(source, "diff --cc ", "diff --combined ") {
		return errMerge
	}
	if f.OldPath == "" || f.Path == "" {
		return errNoName
	}

	files, _, err := gitdiff.Parse(strings.NewReader(source))
	if err != nil || len(files) != 1 {
		return errDamaged
	}

	f.parsed = files[0]
	f.complete(h)
	f.describe()
	return f.check()
}

// complete puts the real paths into the parsed file, and all that git's form has and a plain diff leaves out.
func (f *File) complete(h *header) {
	parsed := f.parsed

	hunks := parsed.TextFragments
	startsFromNothing := !h.isGit && !h.hasDate && len(hunks) == 1 && hunks[0].OldPosition == 0
	parsed.IsNew = parsed.IsNew || h.labels.old == devNull || startsFromNothing
	parsed.IsDelete = parsed.IsDelete || h.labels.new == devNull
	parsed.IsRename = parsed.IsRename || f.OldPath != f.Path && !parsed.IsCopy
	parsed.OldName = f.OldPath
	parsed.NewName = f.Path

	switch {
	case parsed.IsNew:
		parsed.NewMode = cmp.Or(parsed.NewMode, parsed.OldMode, Regular)
		parsed.OldMode = 0
		parsed.OldName = ""
	case parsed.IsDelete:
		parsed.OldMode = cmp.Or(parsed.OldMode, Regular)
		parsed.NewMode = 0
		parsed.NewName = ""
	case parsed.NewMode != 0:
		parsed.OldMode = cmp.Or(parsed.OldMode, Regular)
	}
}

// describe fills in what a page says of the file, from what Diff will write.
func (f *File) describe() {
	parsed := f.parsed

	f.Binary = parsed.IsBinary
	f.OldMode = cmp.Or(parsed.OldMode, parsed.NewMode)
	f.Mode = cmp.Or(parsed.NewMode, parsed.OldMode)

	switch {
	case parsed.IsNew:
		f.Change = New
	case parsed.IsDelete:
		f.Change = Deleted
	case parsed.IsRename:
		f.Change = Renamed
	case parsed.IsCopy:
		f.Change = Copied
	}
}
