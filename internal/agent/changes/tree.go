package changes

import (
	"iter"
	"path"
	"strings"

	"agentgram/internal/agent/git"
)

// The modes that git knows, and one for what it does not.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
	modeSpecial    = "special" // a pipe, a socket, or the .git of a nested repository
)

// entry is a file as git would record it. The zero entry is a file that does not exist.
type entry struct {
	Mode string
	Hash string
}

func (e entry) exists() bool { return e != entry{} }

// tree holds files by their path from the top of the worktree.
type tree map[string]entry

// parseTree reads the output of `git ls-tree -r -z`.
func parseTree(listing string) tree {
	records := git.Records(listing)
	files := make(tree, len(records))
	for _, record := range records {
		object, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(object); len(fields) == 3 {
			files[name] = entry{Mode: fields[0], Hash: fields[2]}
		}
	}
	return files
}

// parseIndex reads the output of `git ls-files --stage -z`.
func parseIndex(listing string) (staged tree, conflicts map[string]bool) {
	records := git.Records(listing)
	staged = make(tree, len(records))
	conflicts = map[string]bool{}
	for _, record := range records {
		object, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(object)
		if len(fields) != 3 {
			continue
		}
		staged[name] = entry{Mode: fields[0], Hash: fields[1]}
		if fields[2] != "0" {
			conflicts[name] = true
		}
	}
	return staged, conflicts
}

// differences yields each path whose entry is not the same in both trees.
func differences(a, b tree) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, file := range a {
			if b[name] != file && !yield(name) {
				return
			}
		}
		for name, file := range b {
			if !a[name].exists() && file.exists() && !yield(name) {
				return
			}
		}
	}
}

// submoduleOf returns the submodule whose folder holds a path, or "".
func (t tree) submoduleOf(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if t[dir].Mode == modeSubmodule {
			return dir
		}
	}
	return ""
}
