package patch

import (
	"cmp"
	"strconv"
	"strings"
)

// Title names the file for a person, with both paths of a rename or a copy. It is author text.
func (f File) Title() string {
	if f.OldPath != f.Path {
		return quoteIfUnclear(f.OldPath) + " → " + quoteIfUnclear(f.Path)
	}
	return cmp.Or(quoteIfUnclear(f.Path), "Unnamed file")
}

// quoteIfUnclear quotes a path that could pass for another path, or for two.
func quoteIfUnclear(path string) string {
	if path != strings.TrimSpace(path) || strings.ContainsAny(path, "\t\r\n\"→") {
		return strconv.Quote(path)
	}
	return path
}

// Status says what the changed lines do not, such as "new symlink" or "renamed, mode changed".
func (f File) Status() string {
	kind := ""
	switch {
	case f.Mode == Symlink:
		kind = "symlink"
	case f.Mode == Submodule:
		kind = "submodule"
	case f.Mode == Executable && f.Change == New:
		kind = "executable"
	}
	if f.Binary {
		kind = strings.TrimSpace(kind + " binary")
	}

	status := strings.TrimSpace(string(f.Change) + " " + kind)
	if f.OldMode != f.Mode {
		status = strings.TrimPrefix(status+", mode changed", ", ")
	}
	return status
}
