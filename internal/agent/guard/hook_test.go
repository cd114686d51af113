package guard_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

func TestWhichToolsAGuardedConversationKeeps(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, tool := range []string{
		"mcp__agentgram__reply", "mcp__plugin_agentgram_agentgram__read", "TodoWrite", "ToolSearch", "Agent",
	} {
		assert.NoError(t, f.call(tool, nil), tool)
	}
	for _, tool := range []string{
		"mcp__agentgram__join", "mcp__agentgram__leave", "mcp__agentgram__retract", "mcp__agentgram__x__read",
		"mcp__agentgram__accept", "mcp__agentgram__plan",
		"mcp__agentgram2__read", "mcp__mail__send", "WebFetch", "CronCreate", "Workflow", "AToolOfNextYear", "",
	} {
		assert.Error(t, f.call(tool, nil), tool)
	}
	assert.Error(t, f.call("Agent", object{"isolation": "remote"}))
	assert.NoError(t, f.call("Skill", object{"skill": "agentgram:tick"}))
	assert.Error(t, f.call("Skill", object{"skill": "agentgram:tick", "args": "@notes.txt"}))
	assert.Error(t, f.call("Skill", object{"skill": "deploy"}))
	_, err := f.hook(guard.Gemini, object{"tool_name": "mcp_agentgram_bridge_read"})
	assert.Error(t, err)
}

func TestOtherConversationsGetNoDecision(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, tool := range []string{"Bash", "Write", "WebFetch", "mcp__agentgram__leave"} {
		got, err := f.callIn("other", tool, object{"command": "ls", "file_path": "/x"})
		assert.NoError(t, err)
		assert.Zero(t, got)
	}
}

func TestCommandsAreRewrittenInEachClientsTerms(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := object{"command": "/opt/agentgram guard exec " + f.work.Dir + " -- bash -c 'make test'", "timeout": 5.0}
	for _, c := range []struct {
		client guard.Client
		tool   string
		want   answer
	}{
		{guard.Claude, "Bash", answer{Input: want}},
		{guard.Claude, "Monitor", answer{Input: want}},
		{guard.Codex, "Bash", answer{Input: want, Decision: "allow"}},
		{guard.Gemini, "run_shell_command", answer{GeminiInput: want}},
	} {
		input := object{"command": "make test", "timeout": 5}
		got, err := f.hook(c.client, object{"tool_name": c.tool, "tool_input": input})
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	assert.Error(t, f.call("Bash", object{"command": []string{"ls"}}))
}

func TestNoSandboxMeansNoCommands(t *testing.T) {
	f := newFixture(t)
	t.Setenv("PATH", t.TempDir())
	if sandbox.Installed() != nil { // macOS always has one
		assert.ErrorContains(t, f.call("Bash", object{"command": "ls"}), "install bubblewrap")
	}
}

func TestTheGuardOutlastsTheHold(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work.Write("half.txt", "half done")
	require.NoError(t, taskstore.At(f.Dirs).End(f.task))
	assert.NoDirExists(t, f.work.Dir)
	assert.FileExists(t, filepath.Join(f.task.Dir(), "half.txt"))
	assert.ErrorContains(t, f.call("Bash", object{"command": "ls"}), "guard off")
	assert.ErrorContains(t, f.write(f.work.Dir+"/a.txt"), "guard off")

	_, err := f.conversations.TurnOn("another", guard.Claude, f.project.Dir, f.begin("1", "second key"))
	require.NoError(t, err)
	assert.Equal(t, "half done", f.work.Read("half.txt"), "a new hold goes on with the work")
	assert.Error(t, f.write(f.work.Dir+"/a.txt"), "which is now another conversation's")
	assert.Empty(t, f.project.Git("status", "--porcelain"))

	require.NoError(t, f.conversations.TurnOff("s"))
	assert.NoError(t, f.write(f.project.Dir+"/a.txt"))
}

func TestWhatACrashLeftInAWorktreesPlaceIsKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.project.Write(".agentgram/work/2/left.txt", "left")
	assert.NoFileExists(t, f.begin("2", "key").Worktree+"/left.txt")
	kept, _ := filepath.Glob(taskstore.At(f.Dirs).FinishedDir() + "/2-*/left.txt")
	assert.Len(t, kept, 1)
}

func TestStateThatCannotBeReadMeansDeny(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, pattern := range []string{"conversations/*.json", "active/*/task.json"} {
		paths, _ := filepath.Glob(filepath.Join(f.Dirs.State, pattern))
		require.Len(t, paths, 1)
		sound, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		newer := strings.Replace(string(sound), `"version": 1`, `"version": 2`, 1)
		for _, damaged := range []string{"", "{", "{}", "null", newer} {
			require.NoError(t, os.WriteFile(paths[0], []byte(damaged), 0o600))
			assert.ErrorContains(t, f.write(f.work.Dir+"/a.txt"), paths[0], damaged)
		}
		require.NoError(t, os.WriteFile(paths[0], sound, 0o600))
	}
}

func TestInputThatIsNoEventMeansDeny(t *testing.T) {
	t.Setenv("AGENTGRAM_HOME", t.TempDir())
	for _, input := range []string{
		"", "{", "[]", "null", `{"hook_event_name":"PreToolUse"}`, `{"session_id":5,"hook_event_name":"PreToolUse"}`,
	} {
		var reason strings.Builder
		code := guard.RunHook(guard.Claude, strings.NewReader(input), io.Discard, &reason)
		assert.Equal(t, guard.ExitDeny, code, input)
		assert.NotEmpty(t, reason.String(), "a silent denial runs the tool in Codex and Gemini CLI")
	}
}

func TestAHookThatIsStuckDenies(t *testing.T) {
	t.Setenv("AGENTGRAM_HOME", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		silent, writer := io.Pipe()
		defer writer.Close()
		assert.Equal(t, guard.ExitDeny, guard.RunHook(guard.Gemini, silent, io.Discard, io.Discard))
	})
}

func TestATicketWorksOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	got, err := f.callIn("new", "mcp__agentgram__claim", object{"id": "2", guard.TicketArgument: "forged"})
	require.NoError(t, err)
	assert.Empty(t, got.Decision)
	code := got.Input[guard.TicketArgument].(string)
	for i, code := range []string{code, code, "forged"} {
		ticket, err := guard.Tickets{Dirs: f.Dirs}.Redeem(code)
		require.NoError(t, err)
		assert.Equal(t, i == 0, ticket != nil && ticket.Conversation == "new")
	}
}

func TestAForkIsGuardedUntilItsTranscriptSaysOtherwise(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	parent, err := f.conversations.Get("s")
	require.NoError(t, err)
	write := func(conversation, transcript, path string) error {
		fields := object{
			"session_id":      conversation,
			"transcript_path": f.project.Write("transcript", ""),
			"hook_event_name": "SessionStart",
			"source":          "fork",
		}
		_, err := f.hook(guard.Claude, fields)
		require.NoError(t, err)
		f.project.Write("transcript", transcript)
		fields["hook_event_name"] = "PreToolUse"
		fields["tool_use_id"] = "call"
		fields["tool_name"] = "Write"
		fields["tool_input"] = object{"file_path": path}
		_, err = f.hook(guard.Claude, fields)
		return err
	}
	assert.NoError(t, write("ours", parent.Mark(), f.work.Dir+"/a.txt"))
	assert.Error(t, write("ours", "", f.project.Dir+"/a.txt"))
	assert.NoError(t, write("free", `{"id":"call"}`, f.project.Dir+"/a.txt"))
	assert.Error(t, write("half written", `{"toolUseId":"call"}`, f.project.Dir+"/a.txt"))
}

func TestAClientStartedForATaskIsGuardedFromItsFirstEvent(t *testing.T) {
	f := newFixture(t)
	name, value, _ := strings.Cut(f.task.Env(), "=")
	t.Setenv(name, value)
	got, err := f.hook(guard.Claude, object{"session_id": "spawned", "hook_event_name": "SessionStart"})
	require.NoError(t, err)
	assert.Contains(t, got.Context, f.work.Dir)
	_, err = f.callIn("spawned", "Write", object{"file_path": "notes.txt"})
	assert.ErrorContains(t, err, "outside")
}

func FuzzHook(fuzz *testing.F) {
	f := newFixture(fuzz)
	f.link("door", f.project.Dir)
	for _, tool := range []string{"Write", "Bash", "Glob"} {
		fuzz.Add([]byte(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":"` + f.work.Dir + `",` +
			`"tool_name":"` + tool + `",` +
			`"tool_input":{"file_path":"a/../door","command":"echo 'a'","pattern":"*.{a,b}"}}`))
	}
	fuzz.Fuzz(func(t *testing.T, input []byte) {
		var out bytes.Buffer
		var event struct {
			Name         string         `json:"hook_event_name"`
			Conversation string         `json:"session_id"`
			Dir          string         `json:"cwd"`
			Tool         string         `json:"tool_name"`
			Input        map[string]any `json:"tool_input"`
		}
		if f.Answer(guard.Claude, bytes.NewReader(input), &out) != nil || json.Unmarshal(input, &event) != nil {
			return
		}
		if event.Conversation != "s" || event.Name != "PreToolUse" {
			return
		}
		switch path, _ := event.Input["file_path"].(string); event.Tool {
		case "Bash":
			assert.Contains(t, out.String(), `"command":"/opt/agentgram guard exec `)
		case "Write":
			if !filepath.IsAbs(path) {
				path = filepath.Join(event.Dir, path)
			}
			path = filepath.Clean(path)
			assert.True(t, sandbox.Within(f.work.Dir, path) && !sandbox.Within(f.work.Dir+"/door", path), path)
		}
	})
}

func FuzzQuote(f *testing.F) {
	for _, seed := range []string{"", "plain", "it's ‘so’ $(id) `id` \\ \"\n!*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if !strings.ContainsRune(word, 0) {
			out, err := exec.Command("sh", "-c", guard.Quote("printf", "%s", word)).Output()
			require.NoError(t, err)
			assert.Equal(t, word, string(out))
		}
	})
}

func TestANamedSubagentIsRefusedSinceItCanBeAConversationOfItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	assert.ErrorContains(t, f.call("Agent", object{"prompt": "Help.", "name": "helper"}), "without name")
	assert.NoError(t, f.call("Agent", object{"prompt": "Help.", "name": nil}))
}

func TestASkillIsJudgedByTheArgumentThatNamesIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	assert.Error(t, f.call("Skill", object{"skill": "agent", "name": "gram-tick"}))
	input := object{"name": "agentgram-tick"}
	_, err := f.hook(guard.Gemini, object{"tool_name": "activate_skill", "tool_input": input})
	assert.NoError(t, err)
}

// A hook or a command that starts in another folder would find other state there, or a task's own.
func TestStateAtARelativePathMeansDeny(t *testing.T) {
	const event = `{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"WebFetch"}`
	for _, variable := range []string{"AGENTGRAM_HOME", "XDG_STATE_HOME"} {
		t.Setenv("AGENTGRAM_HOME", "")
		t.Setenv(variable, "state")
		var reason strings.Builder
		assert.Equal(t, guard.ExitDeny, guard.RunHook(guard.Claude, strings.NewReader(event), io.Discard, &reason))
		assert.Contains(t, reason.String(), variable)
	}
}

func TestTheWayOutLeadsToTheRightConversation(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	conversation, err := f.conversations.LatestIn(f.work.Dir)
	require.NoError(t, err)
	assert.Equal(t, "s", conversation)

	require.NoError(t, taskstore.At(f.Dirs).End(f.task))
	assert.ErrorContains(t, f.call("Bash", object{"command": "ls"}), "`agentgram guard off s`")
	_, err = f.conversations.TurnOn("on a timer", guard.Claude, f.project.Dir, f.begin("2", "key"))
	require.NoError(t, err)
	_, err = f.conversations.LatestIn(f.project.Dir)
	assert.ErrorContains(t, err, "at work on task 2")
}
