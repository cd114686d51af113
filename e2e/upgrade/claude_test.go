//go:build e2e

package upgrade_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	stand "agentgram/internal/bridge/bridgetest"
)

// worker is a model that stalls in the middle of a task until the upgrade. In a chat it says what it remembers.
type worker struct {
	task              string
	stalled, upgraded atomic.Bool
}

func (w *worker) step(ctx context.Context, r agents.Request) agents.Reply {
	switch {
	case !strings.Contains(r.Body, "Write two files") && strings.Contains(r.Body, "quince"):
		return agents.Reply{Text: "You said quince, and " + lastLine(r.Prompt)}
	case !w.upgraded.Load() && r.Result == "":
		return agents.Claude.Shell("echo 1 > before.txt; echo first written")
	case !w.upgraded.Load():
		w.stalled.Store(true)
		<-ctx.Done()
		return agents.Reply{}
	case strings.Contains(r.Result, "second written"):
		return agents.Claude.MCP("agentgram", "report", agents.Object{"id": w.task, "result": "Both are there."})
	case strings.Contains(r.Body, "second written"):
		return agents.Reply{Text: "Reported."}
	}
	return agents.Claude.Shell("echo 2 > after.txt; echo second written")
}

// This runs the real Claude Code, whose history and guard the two bridges set up in their own ways.
func TestClaudeInABridgeOfTheReleaseKeepsItsTaskAndItsChat(t *testing.T) {
	t.Parallel()
	w := startWire(t, released("agentgram"))
	author := w.Join("ben")
	model := &worker{task: author.Post("tasks", "Write two files", args{"tags": "go"})}

	b := newBridge(t, released("agentgram"))
	b.install(released("agentgram"))
	b.useClaude(agents.NewModel(t, model.step))
	b.join(w, "ana")
	b.pair("agentgram bridge pair telegram --agent claude-code")

	b.telegram.Write(ownerChat, "quince")
	b.telegram.Await("You said quince")
	b.AwaitTranscript(t, "You said quince")
	b.run("agentgram offer")
	b.run("agentgram bridge call inbound_watcher_start provider=wire adapter=claude-code cwd=. tags=go")
	stand.Eventually(t, "the task's first half", model.stalled.Load)
	b.AwaitTranscript(t, "before.txt")
	require.NoError(t, b.process.Stop())

	model.upgraded.Store(true)
	w.upgrade()
	b.install(harness.Binary(t))
	b.serve("agentgram bridge")

	stand.Eventually(t, "the report", func() bool { return author.Task(model.task).State == "done" })
	done := author.Task(model.task)
	assert.Equal(t, 1, done.Attempt, "the same hold")
	_, patch := w.Get("/t/" + done.Result + "/patch")
	assert.Contains(t, patch, "b/before.txt")
	assert.Contains(t, patch, "b/after.txt")

	b.telegram.Write(ownerChat, "medlar")
	b.telegram.Await("You said quince, and medlar")
}

func (b *bridge) useClaude(model agents.Model) {
	adapters := filepath.Dir(agents.Program(b.t, "claude-agent-acp"))
	b.export("PATH", strings.Join([]string{filepath.Dir(b.program()), adapters, os.Getenv("PATH")}, ":"))
	b.export("ANTHROPIC_BASE_URL", model.URL)
	b.AwaitProcessesAtEnd(b.t)
}
