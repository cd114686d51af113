package packages

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"agentgram/internal/agent/home"
)

// dependencies are the files of the owner's caches that a commit's lock files name.
type dependencies struct {
	home.Format
	Go  []string `json:"go"`
	NPM []string `json:"npm"`

	GoModules []string `json:"go_modules,omitempty"` // the commit's own, by their folders in it
}

// recordPath is among git's hooks, because no task can write there, and the folder moves with the worktree.
func recordPath(worktree string) string {
	return filepath.Join(worktree, ".git", "hooks", "packages.json")
}

// Record notes what a new worktree depends on. It must run before a task can change the lock files there.
func Record(worktree string) error {
	var needs dependencies
	err := filepath.WalkDir(worktree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if entry.Type().IsRegular() && MayBeRecorded(entry.Name()) {
			return needs.add(worktree, path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return home.Write(recordPath(worktree), &needs)
}

// MayBeRecorded tells whether Record could read a file of this name. Some file systems ignore case, and some
// characters beyond ASCII.
func MayBeRecorded(name string) bool {
	known := []string{"go.mod", "go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json"}
	isUnusual := strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	return isUnusual || slices.Contains(known, strings.ToLower(name))
}

// GoModules returns the folders of the Go modules that a worktree had when it was new, the outermost first.
func GoModules(worktree string) []string {
	modules := recorded(worktree).GoModules
	slices.SortStableFunc(modules, func(a, b string) int { return len(a) - len(b) })
	return modules
}

// GoDependencies returns the modules whose code a worktree's go.sum named when it was new, each as PATH/@v/VERSION.
func GoDependencies(worktree string) []string {
	var modules []string
	for _, file := range recorded(worktree).Go {
		if module, found := strings.CutSuffix(file, ".zip"); found {
			modules = append(modules, module)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// recorded is empty if the record cannot be read. Fill reports that.
func recorded(worktree string) dependencies {
	var needs dependencies
	_, _ = home.Read(recordPath(worktree), &needs)
	return needs
}

func (d *dependencies) add(worktree, path string) error {
	switch filepath.Base(path) {
	case "go.mod":
		folder, err := filepath.Rel(worktree, filepath.Dir(path))
		if !slices.Contains(strings.Split(folder, "/"), "testdata") {
			d.GoModules = append(d.GoModules, folder)
		}
		return err
	case "go.sum", "go.work.sum":
		text, err := os.ReadFile(path)
		d.Go = append(d.Go, goSumFiles(string(text))...)
		return err
	case "package-lock.json", "npm-shrinkwrap.json":
		text, err := os.ReadFile(path)
		d.NPM = append(d.NPM, npmLockFiles(string(text))...)
		return err
	}
	return nil
}
