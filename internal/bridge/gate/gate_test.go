package gate_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/session"
	"agentgram/internal/clock"
)

type object = map[string]any

func open(t *testing.T, unasked gate.Unasked) *gate.Gate {
	g, err := gate.Open(unasked, func(_ context.Context, r session.Request) session.Decision {
		return session.Decision{Allowed: r.Title == "Permitted"}
	})
	require.NoError(t, err)
	t.Cleanup(g.Close)
	return g
}

// runs reports whether the hook lets an event through.
func runs(t *testing.T, url string, event any) bool {
	input, err := json.Marshal(event)
	require.NoError(t, err)

	var output strings.Builder
	require.NoError(t, gate.Hook(t.Context(), url, strings.NewReader(string(input)), &output))
	if output.Len() > 0 {
		require.Contains(t, output.String(), `"permissionDecision":"deny"`)
		require.NotContains(t, output.String(), url)
	}
	return output.Len() == 0
}

func TestOnlyReadsInsideTheFoldersRunUnasked(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, name := range []string{"secret", "work/src/a", "work/~/a", "work/state/token", "work/state/files/photo"} {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	work := filepath.Join(root, "work")
	require.NoError(t, os.Symlink(root, filepath.Join(work, "src", "out")))

	g := open(t, gate.Unasked{
		Readers: map[string]gate.Reader{"Grep": {Path: "path", Glob: "glob"}},
		Folders: gate.Folders{Readable: []string{work, work + "/state/files"}, Private: []string{work + "/state"}},
	})
	grep := func(input object) bool {
		return runs(t, g.URL, object{"cwd": work, "tool_name": "Grep", "tool_input": input, "tool_use_id": "1"})
	}

	for _, path := range []string{"src", "src/a", work + "/src/a", "state/files/photo"} {
		assert.True(t, grep(object{"path": path, "glob": "**/*.{go,md}"}), path)
		assert.False(t, g.Approved("1"), "the client's own request for a read is still put to the owner")
	}
	for _, path := range []any{
		root + "/secret", "../secret", "src/out/secret", "src/out/../a",
		"~/a", " /etc/passwd", "state/token", ".", nil, 7,
	} {
		assert.False(t, grep(object{"path": path}), path)
	}
	for _, glob := range []string{"/etc/*", "../*", "{a,/etc/*}", "~/*"} {
		assert.False(t, grep(object{"path": "src", "glob": glob}), glob)
	}
}

func TestEveryToolThatIsNotNamedNeedsPermission(t *testing.T) {
	g := open(t, gate.Unasked{Tools: []string{"Plan", "mcp__wire__*"}})

	for tool, allowed := range map[string]bool{
		"Plan": true, "mcp__wire__read": true, "Permitted": true, "Planet": false, "ListAgents": false, "": false,
	} {
		assert.Equal(t, allowed, runs(t, g.URL, object{"tool_name": tool, "tool_use_id": "reused"}), tool)
		assert.Equal(t, allowed, g.Approved("reused"), tool)
	}
}

func TestTheHookRefusesWhatTheGateDoesNotAnswer(t *testing.T) {
	g := open(t, gate.Unasked{})
	call := object{"tool_name": "Permitted"}

	assert.False(t, runs(t, g.URL, "not an event"))
	assert.False(t, runs(t, g.URL+"x", call))
	assert.False(t, runs(t, "no URL", call))
}

func TestAClientMustShowThatItRunsTheHook(t *testing.T) {
	g := open(t, gate.Unasked{})
	movable := clock.Movable()

	waited := make(chan error, 1)
	go func() { waited <- g.AwaitHook(t.Context(), movable) }()
	require.Eventually(t, func() bool {
		movable.Advance(time.Minute)
		return len(waited) > 0
	}, time.Minute, time.Millisecond)
	require.ErrorContains(t, <-waited, "did not run the bridge's hook")

	assert.True(t, runs(t, g.URL, object{"hook_event_name": gate.StartEvent}))
	assert.NoError(t, g.AwaitHook(t.Context(), movable))
}
