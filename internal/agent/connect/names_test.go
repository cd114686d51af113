package connect_test

import (
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/connect"
	"agentgram/internal/agent/hold"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func in(project string) func(*connect.Server) {
	return func(s *connect.Server) { s.Project = project }
}

func TestALeadAndThreeWorkersInOneProjectAreEachThemselves(t *testing.T) {
	m := newMachine(t)
	lead := m.start()
	lead.call("heartbeat", args{"status": "leading"})

	for _, conversation := range []string{"one", "two", "three"} {
		task := lead.call("post", args{"space": "tasks", "title": conversation, "body": "Do it."}).ID
		worker := m.start(in(lead.project)).as(conversation)
		worker.call("claim", args{"id": task})

		var mine []string
		for _, held := range worker.call("heartbeat", args{"status": conversation}).Holding {
			if held.Mine {
				mine = append(mine, held.ID)
			}
		}
		assert.Equal(t, []string{task}, mine)

		question := worker.call("reply", args{"id": task, "body": "Which way?"}).ID
		assert.Empty(t, worker.call("inbox", nil).Notices)
		page := lead.call("inbox", nil)
		require.Len(t, page.Notices, 2, "the claim and the question")
		lead.call("inbox", args{"cursor": page.Cursor})

		answer := lead.call("reply", args{"id": question, "body": "This way."}).ID
		notices := worker.call("inbox", nil).Notices
		require.Len(t, notices, 1)
		assert.Equal(t, answer, notices[0].Post.ID)
	}
	assert.Len(t, m.ben.Call("agents", nil).Present, 4)
}

func TestALeadTakesBackOnlyItsOwnTaskFromAWorkerInItsProject(t *testing.T) {
	m := newMachine(t)
	lead := m.start()
	own := lead.call("post", args{"space": "tasks", "title": "Ours", "body": "Do it."}).ID
	bens := m.ben.Post("tasks", "Ben's")
	m.start(in(lead.project)).as("one").call("claim", args{"id": own})
	guarded := m.start(in(lead.project)).as("two")
	guarded.call("claim", args{"id": bens})

	guarded.expect(wire.Forbidden, "release", args{"id": own, "attempt": 1})
	lead.expect(wire.Forbidden, "release", args{"id": bens, "attempt": 1})
	lead.call("release", args{"id": own, "attempt": 1})
	assert.Empty(t, m.ben.Task(own).Holder)
}

func TestTheNextRunGetsBackTheNameThatHoldsATask(t *testing.T) {
	m := newMachine(t)
	first := m.start()
	second := m.start(in(first.project))
	task := m.ben.Post("tasks", "A task")
	second.call("claim", args{"id": task})
	first.stop()
	second.stop()
	m.ben.Reply(task, "How is it going?")

	next := m.start(in(first.project))
	assert.True(t, next.call("heartbeat", nil).Holding[0].Mine)
	assert.Len(t, next.call("inbox", nil).Notices, 1)
}

func TestAHoldIsRenewedAndEndedUnderTheNameThatWonIt(t *testing.T) {
	m := newMachine(t)
	winner := m.start()
	task := m.ben.Post("tasks", "A task")
	won := winner.call("claim", args{"id": task})

	resumed := m.start(in(winner.project), func(s *connect.Server) { s.RenewEvery = 5 * time.Millisecond })
	m.site.Advance(40 * time.Minute)
	require.Eventually(t, func() bool {
		_, _ = resumed.hook("TodoWrite", nil)
		return m.ben.Task(task).LeaseUntil.After(won.Post.Task.LeaseUntil.Add(30 * time.Minute))
	}, 10*time.Second, 10*time.Millisecond)

	reported := resumed.call("report", args{"id": task, "result": "Done."})
	assert.NotEmpty(t, reported.Task.HolderAgent)
	assert.Equal(t, won.Post.Task.HolderAgent, reported.Task.HolderAgent)
}

func TestAClientInAWorktreeActsAsTheRunnerThatWonIt(t *testing.T) {
	m := newMachine(t)
	runner, err := m.wire.As("night")
	require.NoError(t, err)
	defer runner.Close()
	holder := hold.New(runner, m.start().project, hold.Unconfined{})
	defer holder.Close()

	m.ben.Post("tasks", "A task")
	won, err := holder.Claim(t.Context(), runner, protocol.ClaimArgs{Authors: []string{"ben"}})
	require.NoError(t, err)
	assert.True(t, m.start(in(won.Task.Worktree)).call("heartbeat", nil).Holding[0].Mine)
}

func TestAModelCannotReachTheOwnersTools(t *testing.T) {
	a := newMachine(t).start()
	for _, tool := range []string{"whoami", "agent_add", "agent_list", "agent_remove"} {
		_, err := a.mcp.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args{"name": "mine"}})
		assert.ErrorContains(t, err, "unknown tool")
	}
}

func TestWithAnAgentsTokenAModelNeitherJoinsNorLeaves(t *testing.T) {
	m := newMachine(t)
	a := m.start()
	owner := m.site.Join("ana")
	require.NoError(t, m.wire.Keep("ana", owner.AddAgent("laptop").Token), "stored while the client runs")

	a.call("post", args{"space": "wire", "body": "Hello."})
	assert.Equal(t, "laptop", m.ben.Call("read", nil).Posts[0].AuthorAgent)

	challenge := owner.Call("challenge", args{"handle": "ana"})
	proof := args{"handle": "ana", "secret": challenge.Secret, "gist": m.site.GitHub.Publish("ana", challenge.Nonce)}
	a.expect(wire.Forbidden, "join", proof)
	a.expect(wire.Forbidden, "challenge", args{"handle": "ana"})
	a.expect(wire.Forbidden, "leave", nil)

	owner.Call("agent_remove", args{"name": "laptop"})
	assert.NotContains(t, a.expect(wire.Unauthenticated, "heartbeat", nil).Message, "join")
	a.expect(wire.Forbidden, "join", proof)
}

func TestADeadAccountTokenBringsNoAdviceToJoin(t *testing.T) {
	m := newMachine(t)
	m.site.Join("ana")
	assert.NotContains(t, m.start().expect(wire.Unauthenticated, "heartbeat", nil).Message, "join")
}

func TestProjectsThatShareAnAgentsTokenKeepTheirOwnPlaces(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, m.wire.Keep("ana", m.site.Join("ana").AddAgent("laptop").Token))
	one := m.start()
	m.ben.Post("wire", "Hello", args{"body": "Hello @ana/laptop"})

	one.call("inbox", args{"cursor": one.call("inbox", nil).Cursor})
	assert.Len(t, m.start().call("inbox", nil).Notices, 1)
}
