package guard

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"agentgram/internal/agent/worktree"
)

// checkOtherSpellings is for a path with a space or a letter beyond ASCII. A client may try another Unicode form of
// it, or another kind of space, and so open a file that was not judged. No name that it could pass may lead out.
func (j pathJudge) checkOtherSpellings(path string) error {
	relative := strings.TrimPrefix(path, j.worktree)
	if !hasOtherSpellings(relative) {
		return nil
	}

	names := strings.Split(norm.NFKC.String(relative), "/")
	couldPass := func(found string) bool {
		name := filepath.Base(found)
		return hasOtherSpellings(name) || slices.ContainsFunc(names, func(given string) bool {
			return strings.EqualFold(given, name)
		})
	}

	return filepath.WalkDir(j.worktree, func(found string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case worktree.IsClientFile(entry.Name()) && couldPass(filepath.Dir(found)):
			return j.checkNoClientFile(found)
		case entry.Type()&fs.ModeSymlink != 0 && couldPass(found):
			_, err = j.checkLink(found)
		}
		return err
	})
}

func hasOtherSpellings(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}
