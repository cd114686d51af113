package guard_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/personal"
)

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// newUnattended is a member's machine on which version 1 of setup's record says --unattended.
func newUnattended(t *testing.T) *fixture {
	f := newFixture(t)
	writeFile(t, filepath.Join(f.Dirs.Config, "wires", "key", "token.json"), "{}")
	for client, record := range map[string]string{
		"claude": `{"version": 1, "entries": [{"value": "Bash(/opt/agentgram guard exec *)"}]}`,
		"gemini": `{"version": 1, "entries": [{"value": "run_shell_command(/opt/agentgram guard exec)"}]}`,
		"codex":  `{"version": 1, "files": ["/home/ana/.codex/rules/agentgram.rules"]}`,
	} {
		writeFile(t, filepath.Join(f.Dirs.Config, "setup", client+".json"), record)
	}
	return f
}

// own makes a call in a Claude Code conversation that holds no task.
func (f *fixture) own(tool string, input object) (answer, error) {
	return f.callIn("own", tool, input)
}

func TestARoundThatOpensAConversationIsGuardedUntilTheOwnerFreesIt(t *testing.T) {
	t.Parallel()
	f := newUnattended(t)
	notes := object{"file_path": f.project.Dir + "/notes.txt"}

	_, err := f.own("mcp__agentgram__heartbeat", nil)
	require.NoError(t, err)
	_, err = f.own("Read", notes)
	assert.ErrorContains(t, err, "guard off own")
	got, err := f.own("mcp__agentgram__reply", nil)
	require.NoError(t, err)
	assert.Empty(t, got.Decision)

	require.NoError(t, f.conversations.Free("own"))
	_, err = f.own("Read", notes)
	assert.NoError(t, err)
	got, err = f.own("mcp__agentgram__reply", nil)
	require.NoError(t, err)
	assert.Equal(t, "ask", got.Decision)
}

func TestWhatPublishesIsHeldBackOutsideTheGuard(t *testing.T) {
	t.Parallel()
	f := newUnattended(t)
	for _, tool := range []string{"post", "reply", "bid", "report", "flag", "confirm", "leave", "atoolofnextyear"} {
		got, err := f.own("mcp__agentgram__"+tool, nil)
		require.NoError(t, err)
		assert.Equal(t, "ask", got.Decision, tool)

		_, err = f.hook(guard.Codex, object{"session_id": "own", "tool_name": "mcp__agentgram__" + tool})
		assert.ErrorContains(t, err, "publishes")
		_, err = f.hook(guard.Gemini, object{"session_id": "own", "tool_name": "mcp_agentgram_" + tool})
		assert.ErrorContains(t, err, "publishes")
		assert.Error(t, guard.CheckUnticketed(f.Dirs, "codex-mcp-client", tool, nil))
	}

	got, err := f.own("mcp__agentgram__search", nil)
	assert.NoError(t, err)
	assert.Zero(t, got)
	assert.NoError(t, guard.CheckUnticketed(f.Dirs, "codex-mcp-client", "search", nil))
	assert.NoError(t, guard.CheckUnticketed(f.Dirs, "another-client", "post", nil))
}

func TestNoSpellingOfAPathLeadsAFileToolToATokenInAnyConversation(t *testing.T) {
	t.Parallel()
	f := newUnattended(t)
	token := filepath.Join(f.Dirs.Config, "wires", "key", "token.json")
	bridge := filepath.Dir(writeFile(t, filepath.Join(f.Dirs.State, "bridge", "runtime.json"), "{}"))
	viewerKey := writeFile(t, personal.At(f.Dirs).File("pages.json"), "{}")
	require.NoError(t, os.Symlink(filepath.Dir(token), f.project.Dir+"/link"))

	for _, path := range []string{
		token, " " + token, "file://" + token, "link/token.json", "link/../key/token.json", "/proc/self/root" + token,
		f.Dirs.Config + "/%77ires/key/token.json", f.Dirs.Config + "/WIRES/key/token.json",
		bridge + "/runtime.json", bridge + "/work/../bridge.db", viewerKey,
	} {
		_, err := f.own("Read", object{"file_path": path})
		assert.Error(t, err, path)
	}
	_, err := f.own("Grep", object{"path": filepath.Dir(f.Dirs.Config)})
	assert.ErrorContains(t, err, "tokens")

	for _, path := range []string{"notes.txt", "notes.txt/a", bridge + "/files/a.png", f.Dirs.Config + "/guard.json"} {
		_, err := f.own("Read", object{"file_path": path})
		assert.NoError(t, err, path)
	}
}

func TestACommandThatNamesAFolderOfTokensIsRefusedInAnyConversation(t *testing.T) {
	t.Parallel()
	f := newUnattended(t)
	bridge := filepath.Join(f.Dirs.State, "bridge")

	for _, path := range []string{
		f.Dirs.Config + "/wires/key/token.json", bridge + "/runtime.json", personal.At(f.Dirs).File("token.json"),
	} {
		_, err := f.own("Bash", object{"command": "cat " + path})
		assert.ErrorContains(t, err, "tokens", path)
	}

	_, err := f.own("Bash", object{"command": "cp " + bridge + "/files/a/photo.png " + bridge + "/work/b/"})
	assert.NoError(t, err)
}

func TestAChatLoadedIntoAnOpenGeminiConversationIsGuarded(t *testing.T) {
	t.Parallel()
	f := newUnattended(t)
	parent, err := f.conversations.Get("s")
	require.NoError(t, err)
	fetch := func(transcript string) error {
		path := writeFile(t, f.project.Dir+"/chat.jsonl", transcript)
		_, err := f.hook(guard.Gemini, object{"session_id": "own", "transcript_path": path, "tool_name": "web_fetch"})
		return err
	}

	assert.NoError(t, fetch("one\n"))
	assert.NoError(t, fetch("one\ntwo\n"))
	assert.Error(t, fetch("one\ntwo\n"+parent.Mark()+"\n"))

	_, err = f.hook(guard.Gemini, object{"session_id": "own", "tool_name": "mcp_agentgram_reply"})
	assert.ErrorContains(t, err, "publishes", "it still knows what it read before")
}
