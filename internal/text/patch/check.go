package patch

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

var errNoFiles = errors.New("it changes no file")

// Each of these ends a sentence that starts "the diff at line 12".
var (
	errDamaged       = errors.New("is cut short or edited: its lines do not match its header or the counts after @@")
	errNoName        = errors.New("does not name its file")
	errNamesDiffer   = errors.New("names different files in the lines of its header")
	errOutside       = errors.New("names a path outside the repository's files")
	errContradictory = errors.New("has a header that contradicts itself")
	errNoChange      = errors.New("changes nothing")
	errMode          = errors.New("has a file mode that git does not store")
	errJoinsLines    = errors.New(`says "No newline at end of file" before the end of the file`)
	errNoBinaryData  = errors.New("leaves out a binary file's contents, which git diff --binary includes")
	errMerge         = errors.New("is of a merge, and must be made against one parent")
)

// check refuses a file for which git would do something other than what its lines show.
func (f *File) check() error {
	parsed := f.parsed
	hasContents := parsed.IsBinary || len(parsed.TextFragments) > 0

	switch {
	case !isInside(f.OldPath), !isInside(f.Path):
		return errOutside
	case countTrue(parsed.IsNew, parsed.IsDelete, parsed.IsRename, parsed.IsCopy) > 1:
		return errContradictory
	case !isGitMode(f.OldMode), !isGitMode(f.Mode):
		return errMode
	case parsed.IsBinary && parsed.BinaryFragment == nil:
		return errNoBinaryData
	case !f.hunksMatchLines():
		return errDamaged
	case joinsLines(parsed.TextFragments):
		return errJoinsLines
	case !hasContents && f.Change == "" && f.OldMode == f.Mode:
		return errNoChange
	}
	return nil
}

// isInside takes a clean path.
func isInside(path string) bool {
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git") {
			return false
		}
	}
	return !strings.Contains(path, "\x00")
}

func isGitMode(mode os.FileMode) bool {
	return slices.Contains([]os.FileMode{0, Regular, Executable, Symlink, Submodule}, mode)
}

// hunksMatchLines is false when a hunk does not fit a new or deleted file, or when its counts are too low.
// Git would drop the lines past them in silence.
func (f *File) hunksMatchLines() bool {
	var added, removed int64
	for _, hunk := range f.parsed.TextFragments {
		if f.Change == New && hunk.OldLines > 0 || f.Change == Deleted && hunk.NewLines > 0 {
			return false
		}
		added += hunk.LinesAdded
		removed += hunk.LinesDeleted
	}
	return added == int64(f.Added) && removed == int64(f.Removed)
}

// joinsLines reports whether a line follows one that has no line break. A reader would see two lines, and git
// would write one.
func joinsLines(hunks []*gitdiff.TextFragment) bool {
	var oldEnded, newEnded bool
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if line.Old() && oldEnded || line.New() && newEnded {
				return true
			}
			oldEnded = oldEnded || line.Old() && line.NoEOL()
			newEnded = newEnded || line.New() && line.NoEOL()
		}
	}
	return false
}

func countTrue(conditions ...bool) int {
	n := 0
	for _, condition := range conditions {
		if condition {
			n++
		}
	}
	return n
}
