package connect_test

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/connect"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = wiretest.Args

// machine is where ana's agents run. Ben posts the tasks.
type machine struct {
	t     *testing.T
	site  *wiretest.Wire
	ben   *wiretest.Client
	wire  *client.Membership
	guard guard.Hook
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{
		t:     t,
		site:  wiretest.New(t, wiretest.Options{}),
		guard: guard.Hook{Dirs: home.At(t.TempDir()), Self: "/opt/agentgram"},
	}
	m.ben = m.site.Join("ben")
	var err error
	m.wire, err = client.Open(m.guard.Dirs, m.site.URL)
	require.NoError(t, err)
	t.Cleanup(m.wire.Close)
	require.NoError(t, m.wire.Keep("ana", m.site.Join("ana").Token))
	return m
}

// agent is a conversation in a client that runs the hook, unless its session is empty.
type agent struct {
	*machine
	project, session string
	mcp              *sdk.ClientSession
	stop             func()
}

// start runs git outside the sandbox. What runs in the real one is tested under e2e.
func (m *machine) start(changes ...func(*connect.Server)) agent {
	server := &connect.Server{
		Wire:       m.wire,
		Sandbox:    hold.Unconfined{},
		Project:    gittest.New(m.t).Dir,
		RenewEvery: time.Hour,
	}
	for _, change := range changes {
		change(server)
	}
	ours, theirs := sdk.NewInMemoryTransports()
	done := make(chan error)
	go func() { done <- server.Run(context.Background(), theirs) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(m.t.Context(), ours, nil)
	require.NoError(m.t, err)

	stop := sync.OnceFunc(func() {
		_ = session.Close()
		assert.NoError(m.t, <-done)
	})
	m.t.Cleanup(stop)
	return agent{m, server.Project, server.Project, session, stop}
}

func (a agent) offerProject() {
	offer, err := worktree.NewOffer(a.t.Context(), a.project)
	require.NoError(a.t, err)
	require.NoError(a.t, worktree.ChangeOffers(a.wire.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	}))
}

func (a agent) as(session string) agent {
	a.session = session
	return a
}

// hook returns the input as the hook leaves it.
func (a agent) hook(tool string, input args) (args, error) {
	event, _ := json.Marshal(
		args{"hook_event_name": "PreToolUse", "session_id": a.session, "tool_name": tool, "tool_input": input},
	)
	var out bytes.Buffer
	var answer struct{ HookSpecificOutput struct{ UpdatedInput args } }
	err := a.guard.Answer(guard.Claude, bytes.NewReader(event), &out)
	if json.Unmarshal(out.Bytes(), &answer) == nil {
		input = answer.HookSpecificOutput.UpdatedInput
	}
	return input, err
}

type result struct {
	wiretest.Result
	Worktree, Commit, Note string
	Files                  []string
}

func (a agent) try(tool string, input args) (r result) {
	if a.session != "" {
		var err error
		input, err = a.hook("mcp__agentgram__"+tool, input)
		assert.NoError(a.t, err)
	}
	answer, err := a.mcp.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: input})
	if assert.NoError(a.t, err) {
		r.JSON = answer.Content[0].(*sdk.TextContent).Text
		assert.NoError(a.t, json.Unmarshal([]byte(r.JSON), &r))
		assert.Equal(a.t, r.Error != "", answer.IsError)
	}
	return r
}

func (a agent) call(tool string, input args) result {
	a.t.Helper()
	return a.expect("", tool, input)
}

func (a agent) expect(code wire.Code, tool string, input args) result {
	a.t.Helper()
	r := a.try(tool, input)
	require.Equal(a.t, code, r.Error, r.JSON)
	return r
}
