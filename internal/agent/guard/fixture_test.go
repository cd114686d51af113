package guard_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

type object = map[string]any

// fixture is a project in which the conversation "s" holds task 1.
type fixture struct {
	guard.Hook
	conversations guard.Conversations

	t       testing.TB
	project gittest.Repo
	work    gittest.Repo
	task    *taskstore.Task
}

func TestMain(m *testing.M) {
	// The hook only looks for the sandbox. What runs in it is tested under e2e.
	dir, _ := os.MkdirTemp("", "bwrap")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\nexit 1\n"), 0o755)
	_ = os.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	_ = os.Setenv("HOME", dir) // The hook reads the owner's rules.
	m.Run()
}

func newFixture(t testing.TB) *fixture {
	dirs := home.At(t.TempDir())
	f := &fixture{
		Hook:          guard.Hook{Dirs: dirs, Self: "/opt/agentgram"},
		conversations: guard.Conversations{Dirs: dirs},
		t:             t,
		project:       gittest.New(t, "notes.txt", "mine"),
	}
	f.task = f.begin("1", "first key")
	f.work = gittest.At(t, f.task.Worktree)
	_, err := f.conversations.TurnOn("s", guard.Claude, f.project.Dir, f.task)
	require.NoError(t, err)
	return f
}

func (f *fixture) begin(id, key string) *taskstore.Task {
	hold := taskstore.Hold{Wire: "http://wire", ID: id, Key: key}
	claim := taskstore.Claim{Hold: hold, Holder: git.Member{Handle: "ana"}, Project: f.project.Dir}
	task, err := taskstore.At(f.Dirs).Begin(f.t.Context(), claim)
	require.NoError(f.t, err)
	return task
}

func (f *fixture) link(name, target string) {
	require.NoError(f.t, os.Symlink(target, filepath.Join(f.work.Dir, name)))
}

type answer struct {
	Decision    string `json:"permissionDecision"`
	Input       object `json:"updatedInput"`
	GeminiInput object `json:"tool_input"`
	Context     string `json:"additionalContext"`
}

// hook sends a tool event of the conversation "s" from the project's folder, with these fields changed.
func (f *fixture) hook(client guard.Client, fields object) (answer, error) {
	event := object{"hook_event_name": client.ToolEvent(), "session_id": "s", "cwd": f.project.Dir}
	for name, value := range fields {
		event[name] = value
	}
	text, err := json.Marshal(event)
	require.NoError(f.t, err)
	var out bytes.Buffer
	var output struct{ HookSpecificOutput answer }
	err = f.Answer(client, bytes.NewReader(text), &out)
	if out.Len() > 0 {
		require.NoError(f.t, json.Unmarshal(out.Bytes(), &output))
	}
	return output.HookSpecificOutput, err
}

// callIn makes a call in one of Claude Code's conversations.
func (f *fixture) callIn(conversation, tool string, input object) (answer, error) {
	return f.hook(guard.Claude, object{"session_id": conversation, "tool_name": tool, "tool_input": input})
}

func (f *fixture) call(tool string, input object) error {
	_, err := f.hook(guard.Claude, object{"tool_name": tool, "tool_input": input})
	return err
}

func (f *fixture) write(path string) error { return f.call("Write", object{"file_path": path}) }
func (f *fixture) read(path string) error  { return f.call("Read", object{"file_path": path}) }
