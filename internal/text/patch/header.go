package patch

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

var routineHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(index [0-9a-f]+\.\.[0-9a-f]+( [0-7]{6})?` +
		`|(old|new|new file|deleted file) mode [0-7]{6}` +
		`|(dis)?similarity index \d+%|GIT binary patch)$`)
})

// Routine reports whether a line tells a reviewer nothing beyond the file's Title, Status and Remark. A header with
// any other words in it is not routine, and no line of a file that cannot be applied is.
func (f File) Routine(line Line) bool {
	switch {
	case f.Err != nil:
		return false
	case line.Kind == BinaryData:
		return true
	case line.Kind != FileStart && line.Kind != FileHeader:
		return false
	}

	text := strings.TrimSuffix(line.Text, "\r")
	for _, label := range []string{"--- ", "+++ ", "rename from ", "rename to ", "copy from ", "copy to "} {
		if name, found := strings.CutPrefix(text, label); found {
			name, date, _ := strings.Cut(name, "\t")
			return f.isCalled(name) && strings.Trim(date, "0123456789-+:. ") == ""
		}
	}
	if names, found := strings.CutPrefix(text, "diff --git "); found {
		return f.isCalledTwice(names)
	}
	return routineHeader().MatchString(text)
}

// isCalled allows for git's quotes, and for a prefix of one letter.
func (f File) isCalled(name string) bool {
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}

	isPath := func(name string) bool { return name == f.Path || name == f.OldPath }
	return name == devNull || isPath(name) || len(name) > 2 && name[1] == '/' && isPath(name[2:])
}

// isCalledTwice reads two names with a space between them. The first has as many spaces as the old path.
func (f File) isCalledTwice(names string) bool {
	words := strings.Split(names, " ")
	first := min(len(words), strings.Count(f.OldPath, " ")+1)
	return f.isCalled(strings.Join(words[:first], " ")) && f.isCalled(strings.Join(words[first:], " "))
}

// Remark says in words what the routine lines hold beyond the Status: a new mode, and the size of binary contents.
func (f File) Remark() string {
	if f.Err != nil {
		return ""
	}

	var sentences []string
	if f.OldMode != f.Mode {
		sentences = append(sentences, fmt.Sprintf("Its mode changes from %o to %o.", f.OldMode, f.Mode))
	}

	switch data := f.parsed.BinaryFragment; {
	case data == nil || f.Change == Deleted:
	case data.Method == gitdiff.BinaryPatchLiteral:
		sentences = append(sentences, fmt.Sprintf("Binary contents of %d bytes, in the raw patch.", data.Size))
	default:
		sentences = append(sentences, "A change to its binary contents, in the raw patch.")
	}
	return strings.Join(sentences, " ")
}
