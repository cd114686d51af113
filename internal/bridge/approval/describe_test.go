package approval

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

type object = map[string]any

func callIn(t *testing.T, dir, tool string, arguments object) call {
	input, err := json.Marshal(arguments)
	require.NoError(t, err)

	folders := gate.FoldersOf([]string{dir}, []string{filepath.Join(dir, "state")})
	return newCall(session.Request{Title: tool, Input: input}, folders)
}

func TestARequestShowsItsReasonAndThenEverything(t *testing.T) {
	dir := t.TempDir()
	outside := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(outside, []byte("private\n"), 0o600))
	file := filepath.Join(dir, "a.go")

	for want, c := range map[string]call{
		"Run the [tests](x)\n\nBash\ncommand: make test": callIn(t, dir, "Bash",
			object{"command": "make test", "description": "Run the\n[tests](x)"}),
		"mcp__x__file\ndescription: a bug": callIn(t, dir, "mcp__x__file", object{"description": "a bug"}),
		"Edit a.go\n a\n-b\n+c": callIn(t, dir, "Edit",
			object{"file_path": file, "old_string": "a\nb", "new_string": "a\nc", "replace_all": false}),
		"Edit a.go\nreplaceAll: true\n-a": callIn(t, dir, "edit",
			object{"filePath": file, "oldString": "a", "newString": "", "replaceAll": true}),
		"Edit a.go\n a\n-": callIn(t, dir, "Edit", object{"file_path": file, "old_string": "a\n", "new_string": "a"}),
		"Create a.go\n+@@ x[U+202E] @@\n+```": callIn(t, dir, "Write",
			object{"file_path": file, "content": "@@ x\u202E @@\n```\n"}),
		"Overwrite " + outside + "\n+new": callIn(t, dir, "Write", object{"file_path": outside, "content": "new"}),
	} {
		assert.Equal(t, "agent asks for permission\n\n"+want, markup.Parse(c.message("agent").Text).String())
	}
}

func TestAllowingForTheConversationCoversNoMoreThanItSays(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "out")))
	require.NoError(t, os.Symlink(filepath.Join(t.TempDir(), "missing"), filepath.Join(dir, "dangling")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	require.NoError(t, os.Symlink(".git", filepath.Join(dir, "hidden")))

	owner := state.Person{ID: "42"}
	write := func(tool, path string) grant {
		return callIn(t, dir, tool, object{"file_path": dir + "/" + path, "content": "x"}).grant(owner)
	}
	edits := write("Write", "a.go")
	assert.Equal(t, edits, write("Write", "new/b.go"))
	assert.NotEqual(t, edits.id, write("mcp__x__upload", "a.go").id)
	for _, path := range []string{"../a", "out/a", "dangling", ".git/config", "hidden/config", "b/.envrc", "state/a"} {
		assert.NotEqual(t, edits.id, write("Write", path).id, path)
	}

	run := func(by state.Person, arguments object) string { return callIn(t, dir, "Bash", arguments).grant(by).id }
	tests := run(owner, object{"command": "make test", "description": "Test"})
	assert.Equal(t, tests, run(owner, object{"command": "make test", "description": "Test again"}))
	assert.NotEqual(t, tests, run(owner, object{"command": "make test; make deploy", "description": "Test"}))
	assert.NotEqual(t, tests, run(state.Person{ID: "7"}, object{"command": "make test", "description": "Test"}))
	assert.Empty(t, run(owner, nil))
}
