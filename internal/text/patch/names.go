package patch

import (
	"cmp"
	"path"
	"strconv"
	"strings"
)

const (
	devNull = "/dev/null"

	// maxNamesLine has room for two of the longest paths, and bounds the search for the space between them.
	maxNamesLine = 8300
)

// names is a file's name before and after the change.
type names struct{ old, new string }

// header holds the names that the lines of a file's header give. go-gitdiff always drops a name's first folder,
// which is wrong for a diff without prefixes, so the names are read here.
type header struct {
	isGit   bool
	first   []names // each way to read the line "diff --git OLD NEW", since a name may hold spaces
	labels  names   // from the lines --- and +++
	moved   names   // from the lines of a rename or a copy, which never have a prefix
	hasDate bool    // the line --- has the time of a file that existed
}

// read notes the name in one line of the header. It returns the line with a placeholder for that name.
func (h *header) read(line string) string {
	keyword, rest, _ := strings.Cut(line, " ")

	switch keyword {
	case "diff":
		if both, ok := strings.CutPrefix(rest, "--git "); ok {
			h.isGit = true
			h.first = splitNames(both)
			return "diff --git a/x b/x"
		}
	case "---", "+++":
		name, date, _ := strings.Cut(rest, "\t")
		name = unquote(name)
		if keyword == "---" {
			h.labels.old = name
			h.hasDate = strings.Contains(date, ":")
		} else {
			h.labels.new = name
		}
		if name != devNull {
			name = "a/x"
		}
		return keyword + " " + name + "\t" + date
	case "rename", "copy":
		direction, name, _ := strings.Cut(rest, " ")
		if direction == "from" {
			h.moved.old = unquote(name)
		} else {
			h.moved.new = unquote(name)
		}
		return keyword + " " + direction + " x"
	}
	return line
}

// paths returns the file's paths from the top of the repository. Both are set, even for a new or deleted file.
func (h *header) paths() names {
	hasBothLabels := isName(h.labels.old) && isName(h.labels.new)

	switch {
	case h.moved != names{}:
		return h.moved
	case hasBothLabels && h.isGit:
		return h.labels.withoutPrefixes()
	case hasBothLabels:
		return oneFile(h.labels.withoutPrefixes())
	}

	for _, reading := range h.first {
		paths := reading.withoutPrefixes()
		if paths.old == paths.new {
			return paths
		}
	}
	if len(h.first) == 1 && h.labels == (names{}) {
		return h.first[0].withoutPrefixes()
	}

	// With one name only, nothing but the usual prefix can be told from a folder.
	name := strings.TrimPrefix(h.labels.new, "b/")
	if !isName(name) {
		name = strings.TrimPrefix(h.labels.old, "a/")
	}
	return names{old: name, new: name}
}

// agrees reports whether every line of a git header names these paths, so that none of them misleads a reader.
func (h *header) agrees(paths names) bool {
	if !h.isGit {
		return true
	}
	if isName(h.labels.old) && !refersTo(h.labels.old, paths.old) {
		return false
	}
	if isName(h.labels.new) && !refersTo(h.labels.new, paths.new) {
		return false
	}
	for _, reading := range h.first {
		if refersTo(reading.old, paths.old) && refersTo(reading.new, paths.new) {
			return true
		}
	}
	return false
}

func isName(label string) bool {
	return label != "" && label != devNull
}

func refersTo(name, path string) bool {
	return name == path || strings.HasSuffix(name, "/"+path)
}

// withoutPrefixes drops a/ and b/, their like under diff.mnemonicPrefix, or the two folders that were compared.
// Prefixes always differ, so names that start alike have none.
func (n names) withoutPrefixes() names {
	oldFolder, oldRest, oldHasFolder := strings.Cut(strings.TrimPrefix(n.old, "./"), "/")
	newFolder, newRest, newHasFolder := strings.Cut(strings.TrimPrefix(n.new, "./"), "/")
	if !oldHasFolder || !newHasFolder || oldFolder == newFolder {
		return n
	}

	areLetters := len(oldFolder) == 1 && len(newFolder) == 1
	if areLetters || oldRest == newRest {
		return names{old: oldRest, new: newRest}
	}
	return n
}

// oneFile picks the file that a plain diff is about: x, for both "x.orig x" and "x x.new".
func oneFile(n names) names {
	if strings.HasPrefix(n.new, n.old) || path.IsAbs(n.new) {
		return names{old: n.old, new: n.old}
	}
	return names{old: n.new, new: n.new}
}

// splitNames returns each way to read two names with a space between them.
func splitNames(both string) []names {
	if len(both) > maxNamesLine {
		return nil
	}

	// A name that holds a quotation mark is always quoted, so a mark settles it.
	if first, err := strconv.QuotedPrefix(both); err == nil && first[0] == '"' {
		second := strings.TrimPrefix(both[len(first):], " ")
		return []names{{old: unquote(first), new: unquote(second)}}
	}
	if first, second, ok := strings.Cut(both, ` "`); ok {
		return []names{{old: first, new: unquote(`"` + second)}}
	}

	var readings []names
	for i := range len(both) {
		if both[i] == ' ' {
			readings = append(readings, names{old: both[:i], new: both[i+1:]})
		}
	}
	return readings
}

// unquote undoes the quoting of an unusual name.
func unquote(name string) string {
	if !strings.HasPrefix(name, `"`) {
		return name
	}

	// Under core.quotePath=false a name may hold bytes that are not UTF-8, which strconv would replace.
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b >= 0x80 {
			escaped.WriteString(`\` + strconv.FormatUint(uint64(b), 8))
		} else {
			escaped.WriteByte(b)
		}
	}
	unquoted, _ := strconv.Unquote(escaped.String())
	return cmp.Or(unquoted, name)
}

// cleanPath drops "./" and doubled slashes.
func cleanPath(name string) string {
	if !isName(name) {
		return ""
	}
	return path.Clean(name)
}
