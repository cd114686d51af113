package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sharedTmp opens /tmp on macOS, which cannot give a command one of its own. What is there when the command starts
// stays hidden, unless it appeared during an earlier command of the same sandbox.
type sharedTmp struct {
	dir    string
	record string   // the file that lists what earlier commands left
	others []string // the paths that are not this sandbox's
}

// openSharedTmp keeps its record in outside, where no command can change it.
func openSharedTmp(dir, outside string) (sharedTmp, error) {
	tmp := sharedTmp{dir: dir, record: filepath.Join(outside, "tmp-files")}
	present, err := tmp.list()
	if err != nil {
		return sharedTmp{}, err
	}

	text, _ := os.ReadFile(tmp.record) // Without a record, all that is there is someone else's.
	own := strings.Split(string(text), "\x00")
	tmp.others = slices.DeleteFunc(present, func(path string) bool { return slices.Contains(own, path) })
	return tmp, nil
}

func (t sharedTmp) addTo(s Spec) Spec {
	s.Write = slices.Concat(s.Write, []string{t.dir})
	s.Hide = slices.Concat(s.Hide, t.others)
	return s
}

// close records what the command left. If that fails, the next command does not see those files.
func (t sharedTmp) close() {
	present, _ := t.list()
	own := slices.DeleteFunc(present, func(path string) bool { return slices.Contains(t.others, path) })
	_ = os.WriteFile(t.record, []byte(strings.Join(own, "\x00")), 0o600)
}

func (t sharedTmp) list() ([]string, error) {
	entries, err := os.ReadDir(t.dir)
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(t.dir, entry.Name()))
	}
	return paths, err
}
