package guard_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
)

func TestFileToolsAreJudgedOnTheRealPath(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	in := f.work.Dir + "/"
	f.begin("10", "another key")
	f.work.Write("a/b/file.txt", "x")
	f.link("inner", "a/b")
	f.link("door", f.project.Dir)
	f.link("dangling", f.project.Dir+"/new.txt")
	f.link("loop", "loop")
	f.link("self", "/proc/self/cwd")

	for _, path := range []string{
		in + "new.txt", in + "new/deep/file.txt", in + "a/../c.txt", in + "inner/file.txt",
		".agentgram/work/1/c.txt", in + "@types/[id].ts",
	} {
		assert.NoError(t, f.write(path), path)
		assert.NoError(t, f.read(path), path)
	}
	for _, path := range []string{
		f.project.Dir + "/notes.txt", in + "../../../notes.txt", in + "../10/a.txt", f.work.Dir + "0/a.txt",
		in + "door/notes.txt", in + "dangling", in + "door/../x", in + "inner/../../x",
		in + "missing/../door/notes.txt", in + "loop", in + "self/x", "notes.txt", "", "~/x", " " + in + "x",
		in + "%2e%2e/x", in + "x\x00", "file://" + in + "x", confine.ConfigPath(f.Dirs),
	} {
		assert.Error(t, f.write(path), "%q", path)
		assert.Error(t, f.read(path), "%q", path)
	}
	assert.Error(t, f.call("Write", object{"file_path": f.project.Dir + "/x", "FILE_PATH": in + "x"}))
	assert.Error(t, f.call("NotebookEdit", object{"notebook_path": f.project.Dir + "/x", "file_path": in + "x"}))
}

func TestARelativePathStartsFromTheCallsOwnFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	another := f.begin("10", "another key").Worktree
	for _, cwd := range []any{f.work.Dir, another, f.project.Dir, nil, "."} {
		allowed := cwd == f.work.Dir
		input := object{"file_path": "a.txt"}
		_, err := f.hook(guard.Claude, object{"cwd": cwd, "tool_name": "Write", "tool_input": input})
		assert.Equal(t, allowed, err == nil, "%v: %v", cwd, err)
	}
}

func TestSettingsInTheWorktreeCannotBeWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.link("alias", ".git")
	for _, name := range []string{
		".git/config", ".git/hooks/pre-commit", "alias/config", ".GIT/config", ".claude/settings.json",
		".mcp.json", "sub/.gemini/settings.json", "sub/CLAUDE.md",
	} {
		assert.ErrorContains(t, f.write(filepath.Join(f.work.Dir, name)), "cannot write", name)
	}
	assert.NoError(t, f.write(f.work.Dir+"/.gitignore"))

	f.work.Write("sub/.claude/skills/x/SKILL.md", "planted by a command")
	assert.ErrorContains(t, f.read(f.work.Dir+"/sub/deep/a.txt"), "as its own settings")
	assert.NoError(t, f.read(f.work.Dir+"/a.txt"))
}

func TestANameWithAnotherSpellingNeedsAWorktreeWithNoWayOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.link("python", "/usr/bin/python3")
	assert.NoError(t, f.read(f.work.Dir+"/cafe\u0301"))
	f.link("caf\u00e9", f.project.Dir+"/notes.txt")
	assert.ErrorContains(t, f.read(f.work.Dir+"/cafe\u0301"), "leads out")
}

func TestSearchesStayInTheWorktree(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	glob := func(pattern string) error { return f.call("Glob", object{"path": f.work.Dir, "pattern": pattern}) }
	assert.NoError(t, glob("src/**/*.{ts,tsx}"))
	assert.NoError(t, f.call("Grep", object{"path": f.work.Dir, "pattern": "../a|b"}))
	assert.Error(t, f.call("Grep", object{"pattern": "mine"}), "without a path it searches the project")
	for _, pattern := range []string{"../*", "/etc/*", "{/etc,x}/*", ".{.,x}/*", "[.][.]/*", "~/*"} {
		assert.Error(t, glob(pattern), pattern)
	}
	nested := f.work.Write("sub/HEAD", "ref: refs/heads/main")
	assert.ErrorContains(t, glob("*"), "another git repository")
	require.NoError(t, os.Remove(nested))
	f.link("door", f.project.Dir)
	assert.ErrorContains(t, glob("door/*"), "leads out")
}

func TestEveryFileOfACodexPatchIsJudged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	inside := "*** Update File: " + f.work.Dir + "/a.txt\n"
	f.link("b.txt ", f.project.Dir+"/notes.txt")
	for body, allowed := range map[string]bool{
		inside + "@@\n-a\n+*** Add File: /etc/x\n":           true,
		inside + "*** Move to: notes.txt\n":                  false,
		inside + "  *** Delete File: notes.txt\r\n":          false,
		inside + "*** Add File: ../x\n+x\n":                  false,
		inside + "*** Move to: " + f.work.Dir + "/b.txt\r\n": true,
		inside + "*** Move to: " + f.work.Dir + "/b.txt \n":  false,
		"*** Rename: a\n":                                    false,
	} {
		input := object{"command": "*** Begin Patch\n" + body + "*** End Patch"}
		_, err := f.hook(guard.Codex, object{"tool_name": "apply_patch", "tool_input": input})
		assert.Equal(t, allowed, err == nil, "%s: %v", body, err)
	}
}

func TestTheOwnersConfigOpensToolsAndPaths(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	docs := t.TempDir()
	configure := func(text string) { require.NoError(t, os.WriteFile(confine.ConfigPath(f.Dirs), []byte(text), 0o600)) }
	configure("\uFEFF{\r\n" + `"allow_tools": ["mcp__docs__*"], ` +
		`"read": ["` + docs + `", "` + filepath.Dir(f.Dirs.Config) + `"]}`)
	assert.NoError(t, f.call("mcp__docs__search", nil))
	assert.Error(t, f.call("WebFetch", nil))
	assert.NoError(t, f.read(docs+"/a.txt"))
	assert.Error(t, f.write(docs+"/a.txt"))
	assert.Error(t, f.read(confine.ConfigPath(f.Dirs)), "our own files stay closed inside an open folder")

	configure(`{"read": ["docs"]}`)
	assert.ErrorContains(t, f.read(f.work.Dir+"/a.txt"), "must start with /")
}

func TestASearchIsJudgedByTheFolderThatItReads(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work.Write("src/a.py", "")
	f.work.Write("deps/left/CLAUDE.md", "")
	f.link("deps/python", f.project.Dir+"/notes.txt")
	grep := func(dir string) error {
		input := object{"dir_path": f.work.Dir + dir, "pattern": "a"}
		_, err := f.hook(guard.Gemini, object{"tool_name": "grep_search", "tool_input": input})
		return err
	}

	assert.NoError(t, grep("/src"))
	assert.ErrorContains(t, grep("/deps"), "leads out")
	f.link("src/shortcut", "../deps")
	assert.ErrorContains(t, grep("/src"), "leads out", "a link inside can lead to one that leads out")
	f.work.Write("other/.git/config", "")
	assert.ErrorContains(t, grep("/other/deep"), "another git repository")
}
