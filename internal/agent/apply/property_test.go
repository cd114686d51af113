package apply_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/agent/git/gittest"
)

var (
	paths = []string{
		"x", "a/x", "b/x", "src/x", "src/a/x", "a b/c d", "x b/x", " edges ", "tab\there", "new\nline", `say "hi"`,
		`back\`, "é", "-dash", "d", "d/x", "dev/null",
	}
	lines = []string{
		"one\n", "two\r\n", "\n", " \n", "-- \n", "--\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "caf\xe9\n",
		"diff --git a/x b/x\n", "1 file changed\n", "\\ No newline\n", "no break", "\x00",
		strings.Repeat("enough to be found again after a rename\n", 8),
	}
	settings = []string{
		"diff.noprefix=false", "diff.noprefix=true", "diff.mnemonicPrefix=true", "core.quotePath=false",
		"diff.suppressBlankEmpty=true", "diff.context=0",
	}
)

type entry struct{ kind, text string }

// edit adds, changes, deletes, renames and copies a few files.
func edit(t *rapid.T, files map[string]entry) {
	for range rapid.IntRange(2, 6).Draw(t, "edits") {
		path := rapid.SampledFrom(paths).Draw(t, "path")
		from := path
		if len(files) > 0 {
			from = rapid.SampledFrom(slices.Sorted(maps.Keys(files))).Draw(t, "from")
		}

		file := files[from]
		switch rapid.SampledFrom([]string{"add", "change", "delete", "rename", "copy"}).Draw(t, "action") {
		case "add":
			file = entry{}
		case "change":
			path = from
		case "delete":
			delete(files, from)
			continue
		case "rename":
			delete(files, from)
		}

		file.kind = rapid.SampledFrom([]string{"file", "file", "file", "executable", "symlink"}).Draw(t, "kind")
		file.text += strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 4).Draw(t, "lines"), "")
		maps.DeleteFunc(files, func(other string, _ entry) bool {
			return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
		})
		files[path] = file
	}
}

// stage makes the repository's files and its index hold exactly these files.
func stage(t *rapid.T, repo gittest.Repo, files map[string]entry) {
	for _, path := range paths {
		top, _, _ := strings.Cut(path, "/")
		require.NoError(t, os.RemoveAll(filepath.Join(repo.Dir, top)))
	}
	for path, file := range files {
		written := repo.Write(path, file.text)
		switch file.kind {
		case "executable":
			require.NoError(t, os.Chmod(written, 0o755))
		case "symlink":
			require.NoError(t, os.Remove(written))
			require.NoError(t, os.Symlink(strings.Repeat("../", len(file.text)%3)+"target", written))
		}
	}
	repo.Git("add", "--all")
}

// Git is the judge twice: of the paths that a diff is about, and of the tree that applying it must give.
func TestAnyDiffThatGitWritesIsShownAndAppliedAsGitMeantIt(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "60"))
	repo := gittest.New(t)

	rapid.Check(t, func(rt *rapid.T) {
		files := map[string]entry{}
		edit(rt, files)
		stage(rt, repo, files)
		repo.Git("commit", "--quiet", "--allow-empty", "-m", "Before")
		start := repo.Git("rev-parse", "HEAD")

		edit(rt, files)
		stage(rt, repo, files)
		tree := repo.Git("write-tree")
		renames := rapid.SampledFrom([]string{"--no-renames", "-M", "--find-copies-harder"}).Draw(rt, "renames")
		changed := repo.Git("diff", "--cached", "--name-only", "-z", renames)
		if changed == "" {
			rt.Skip("the edits cancel out")
		}

		command := []string{"diff", "--cached"}
		if rapid.Bool().Draw(rt, "mail") {
			repo.Git("commit", "--quiet", "-m", "After", "-m", "rename to y\n@@ -1 +1 @@")
			command = []string{"format-patch", "--stdout", "-1"}
		}
		setting := rapid.SampledFrom(settings).Draw(rt, "setting")
		fix := change(repo.Git(slices.Concat([]string{"-c", setting}, command, []string{"--binary", renames})...))
		fix.Patch += "\n"
		fix.Base = start

		result, err := fix.Commit(t.Context(), repo.Dir, "result")
		require.NoError(rt, err, fix.Patch)
		got := repo.Git("rev-parse", "result^{tree}")
		repo.Git("branch", "--quiet", "-D", "result")
		require.Equal(rt, tree, got, fix.Patch)

		var shown []string
		for _, file := range result.Files {
			shown = append(shown, file.Path+"\x00")
		}
		// A file that becomes a symlink is deleted and made anew.
		require.Equal(rt, changed, strings.Join(slices.Compact(shown), ""), fix.Patch)
	})
}
