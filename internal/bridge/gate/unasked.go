package gate

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/sandbox"
)

// Unasked lists the calls that need no permission. Every other call needs it.
type Unasked struct {
	// Tools run whatever their arguments are. A name that ends in * is a prefix.
	Tools []string
	// Readers run on what is inside Folders.
	Readers map[string]Reader
	Folders Folders
}

// Reader names the arguments with which a tool says what it reads.
type Reader struct {
	// Path is a file or a folder. Without it, the tool reads the agent's current folder.
	Path string
	// Glob, if the tool has one, picks files under that folder.
	Glob string
}

// Folders say what an agent may read unasked. All are real paths.
type Folders struct {
	Readable []string
	// Private folders hold Agentgram's tokens and state. A readable folder inside one stays readable.
	Private []string
}

// FoldersOf follows the links in the paths that it is given.
func FoldersOf(readable, private []string) Folders {
	return Folders{Readable: realPaths(readable), Private: realPaths(private)}
}

func realPaths(paths []string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		paths[i] = RealPath(path)
	}
	return paths
}

// RealPath follows links. A path that does not exist yet stays as it is.
func RealPath(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}

// Allow reports whether a real path, and all that is under it, may be read unasked.
func (f Folders) Allow(path string) bool {
	return slices.ContainsFunc(f.Readable, func(readable string) bool {
		exposes := func(private string) bool {
			containsIt := sandbox.Within(path, private)
			isInsideIt := sandbox.Within(private, path) && sandbox.Within(readable, private)
			return containsIt || isInsideIt
		}
		return sandbox.Within(readable, path) && !slices.ContainsFunc(f.Private, exposes)
	})
}

func (u Unasked) names(tool string) bool {
	return slices.ContainsFunc(u.Tools, func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		return tool == name || (isPrefix && strings.HasPrefix(tool, prefix))
	})
}

// reads reports whether a call only reads inside the folders. What it cannot tell for sure, it
// leaves to be asked.
func (u Unasked) reads(e event) bool {
	reader, ok := u.Readers[e.Tool]
	if !ok {
		return false
	}

	path, pathOK := argument(e.Input, reader.Path)
	glob, globOK := argument(e.Input, reader.Glob)
	if !pathOK || !globOK || globMayLeave(glob) {
		return false
	}

	// Clients differ on where "link/.." and "~" lead.
	if slices.Contains(strings.Split(path, "/"), "..") || strings.HasPrefix(path, "~") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(e.Dir, "/"), path)
	}
	target, err := filepath.EvalSymlinks(path)
	return err == nil && u.Folders.Allow(target)
}

// globMayLeave reports whether a pattern, or an alternative in it, starts elsewhere or goes up.
func globMayLeave(glob string) bool {
	alternatives := strings.FieldsFunc(glob, func(r rune) bool { return strings.ContainsRune("{, ", r) })
	return slices.ContainsFunc(alternatives, func(part string) bool {
		return strings.HasPrefix(part, "/") || strings.HasPrefix(part, "~") || strings.Contains(part, "..")
	})
}

// argument returns a string argument, or "" if it is missing. It fails on any other type.
func argument(input json.RawMessage, name string) (value string, ok bool) {
	var arguments map[string]json.RawMessage
	if json.Unmarshal(input, &arguments) != nil {
		return "", false
	}
	if arguments[name] == nil {
		return "", true
	}

	err := json.Unmarshal(arguments[name], &value)
	return value, err == nil
}
