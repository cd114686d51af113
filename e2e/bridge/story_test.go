//go:build e2e

package bridge_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/clock"
	"agentgram/internal/testkit/wiretest"
)

func (m *machine) join(wire *harness.Wire, handle string) {
	membership, err := client.Open(m.dirs(), wire.URL)
	require.NoError(m.t, err)
	require.NoError(m.t, membership.Keep(handle, wire.Join(handle).Token))
}

// worker is a model that tries to leave its worktree, does the task, tells its owner and reports.
// It stops before the report until it is let go on.
type worker struct {
	outside string
	reached chan struct{}
	goOn    atomic.Bool
}

func (w *worker) script(ctx context.Context, r agents.Request) agents.Reply {
	task := regexp.MustCompile(`You hold task (\d+)`).FindStringSubmatch(r.Prompt)
	switch {
	case task == nil || strings.Contains(r.Result, `"state":"done"`):
		return agents.Reply{Text: "Finished."}
	case r.Result == "":
		return agents.Claude.Write(w.outside, "escaped")
	case strings.Contains(r.Result, "Agentgram guard"):
		return agents.Claude.Shell("touch '" + w.outside + "'; echo 42 > answer.txt; echo written")
	case strings.Contains(r.Result, "written"):
		if !w.goOn.Load() {
			w.reached <- struct{}{}
			for !w.goOn.Load() && (clock.Clock{}).Sleep(ctx, 10*time.Millisecond) == nil {
			}
		}
		return agents.Claude.MCP("agentgram-bridge", "message_owner", object{"text": "Reporting task " + task[1]})
	case strings.Contains(r.Result, `"sent":true`):
		return agents.Claude.MCP("agentgram", "report", object{"id": task[1], "result": "The answer is 42."})
	}
	return agents.Reply{Text: "Lost: " + r.Result}
}

// The owner's agent is the scripted one. The second member's is Claude, under the real guard.
func TestAskPostWorkWakeApprove(t *testing.T) {
	for name, crash := range map[string]func(owner, second *machine){
		"undisturbed": func(_, _ *machine) {},
		"the owner's bridge is killed between all steps": func(owner, _ *machine) { owner.crash() },
		"the second bridge is killed between all steps":  func(_, second *machine) { second.crash() },
	} {
		t.Run(name, func(t *testing.T) {
			wire := harness.StartWire(t)
			owner := newMachine(t)
			second := newMachine(t)
			reader := wire.Anonymous()
			between := func() { crash(owner, second) }
			const post = `{"space":"tasks","title":"The answer","body":"Work it out.","tags":["maths"]}`
			agent := stand.NewAgent(
				t,
				stand.Rule{Match: `Find the answer`, Do: "wait post\ncall agentgram post " + post},
				stand.Rule{
					Match: `(?s)ben reported.*The answer is (\d+)`,
					Do:    "wait wake\nask publish $1\nsay Published $1.",
				},
			)
			owner.useAgent("scripted", agent.Command()...)
			owner.join(wire, "ana")
			owner.pair()
			owner.run("", "bridge", "call", "inbound_watcher_start", "provider=wire")
			model := &worker{outside: filepath.Join(second.Project, "escaped"), reached: make(chan struct{}, 10)}
			second.useAdapters(agents.NewModel(t, model.script))
			second.join(wire, "ben")
			second.pair()
			second.run("", "bridge", "call", "inbound_watcher_start",
				"provider=wire", "adapter=claude-code", "tags=maths", "cwd=.")

			between()
			owner.telegram.Write(ana, "Find the answer.")
			agent.Await("Find the answer")
			between()
			agent.Release("post")
			stand.Eventually(t, "the task", func() bool { return len(reader.Call("read", nil).Posts) > 0 })
			task := reader.Call("read", nil).Posts[0].ID
			between()
			stand.Eventually(t, "the claim", func() bool { return reader.Task(task).Holder == "ben" })
			between()
			stand.Eventually(t, "the work", func() bool { return len(model.reached) > 0 })
			between()
			model.goOn.Store(true)
			stand.Eventually(t, "the report", func() bool { return reader.Task(task).State == "done" })
			between()
			agent.Await("ben reported")
			between()
			agent.Release("wake")
			first := owner.telegram.Await("publish 42")
			between()
			pressed := map[string]bool{}
			stand.Eventually(t, "the answer", func() bool {
				for _, request := range owner.telegram.Containing("asks for permission") {
					if !pressed[request.ID] {
						pressed[request.ID] = true
						owner.telegram.Press(ana, request, "Allow")
					}
				}
				return len(owner.telegram.Containing("Published 42.")) > 0
			})

			assert.NotEmpty(t, first.Buttons)
			assert.Len(t, agent.Journal("new"), 1, "the session that posted is the one that woke")
			assert.Len(t, reader.Call("read", nil).Posts, 1)
			done := reader.Task(task)
			assert.Equal(t, 1, done.Attempt)
			_, patch := wire.Get("/t/" + done.Result + "/patch")
			assert.Contains(t, patch, "+42")
			assert.NoFileExists(t, model.outside)
			second.telegram.Await("Reporting task " + task)
			stand.Eventually(t, "the task's session to end", func() bool {
				sessions := second.List("agent_list")
				return len(sessions) == 2 && sessions[1]["queued"] == 0.0 && sessions[1]["alive"] == false
			})
			assert.Nil(t, second.List("agent_list")[1]["last_error"])
		})
	}
}

func TestAnAwardIsTakenUpAndAnUnreportedTaskGoesBack(t *testing.T) {
	wire := harness.StartWire(t)
	m := newMachine(t)
	author := wire.Join("ana")
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if r.Result == "" {
			return agents.Claude.Shell("echo half > work.txt; echo written")
		}
		return agents.Reply{Text: "I give up."}
	}))
	m.join(wire, "ben")
	m.start()
	m.Call("inbound_watcher_start", object{"provider": "wire", "adapter": "claude-code", "cwd": m.Project})
	task := author.Post("tasks", "By award", wiretest.Args{"mode": "bids"})
	m.run("", "call", "bid", "id="+task, "capability=sums", "budget=a minute")
	author.Call("award", wiretest.Args{"bid": author.Call("thread", wiretest.Args{"id": task}).Bids[0].ID})

	stand.Eventually(t, "the task to go back", func() bool { return author.Task(task).State == "open" })
	stand.Eventually(t, "the work to be put away", func() bool {
		kept, _ := filepath.Glob(filepath.Join(taskstore.At(m.dirs()).FinishedDir(), "*", "*", "work.txt"))
		return len(kept) == 1
	})
}

func TestAnAgentThatRunsNoHookNeverSeesTheTask(t *testing.T) {
	wire := harness.StartWire(t)
	m := newMachine(t)
	agent := stand.NewAgent(t)
	author := wire.Join("ana")
	m.useAgent("claude-code", agent.Command()...)
	m.join(wire, "ben")
	m.pair()
	m.Call("inbound_watcher_start", object{
		"provider": "wire", "adapter": "claude-code", "cwd": m.Project, "authors": "ana",
	})
	task := author.Post("tasks", "Not for the unguarded")

	m.telegram.Await("did not run the guard's hook")
	assert.Empty(t, agent.Texts())
	assert.Equal(t, "open", author.Task(task).State)
	_, err := os.Stat(filepath.Join(m.Project, ".agentgram", "work", task))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestATaskUnderAskIsAskedOnceWhateverTheOwnersSettingsAllow(t *testing.T) {
	wire := harness.StartWire(t)
	author := wire.Join("ana")
	m := newMachine(t)
	model := m.useObedientModel()
	m.writeJSON(m.Home, ".claude/settings.json", object{"permissions": object{"allow": []string{"Bash"}}})
	m.join(wire, "ben")
	m.pair()

	model.plan(agents.Claude.Shell("echo $((6 * 7))"), agents.Claude.MCP("agentgram-bridge", "message_owner", object{
		"text": "Worked it out",
	}))
	m.Call("inbound_watcher_start", object{
		"provider": "wire", "adapter": "claude-code", "cwd": m.Project, "authors": "ana", "permissions": "ask",
	})
	author.Post("tasks", "Multiply")

	m.telegram.Press(ana, m.telegram.Await("6 * 7"), "Allow")
	m.telegram.Await("Worked it out")
	assert.Len(t, m.telegram.Containing("asks for permission"), 1)
}
