package connect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/connect"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/guard"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestTheTokenStaysOutOfSchemasAndResults(t *testing.T) {
	a := newMachine(t).start()
	listed, err := a.mcp.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, listed.Tools, len(a.ben.Tools()))
	text, _ := json.Marshal(listed)
	assert.NotContains(t, string(text), `"token"`)
	assert.Contains(t, a.mcp.InitializeResult().Instructions, "UNTRUSTED")

	a.call("leave", nil)
	assert.Contains(t, a.expect(wire.Unauthenticated, "heartbeat", nil).Message, "agentgram join")
	challenge := a.call("challenge", args{"handle": "ana"})
	gist := a.site.GitHub.Publish("ana", challenge.Nonce)
	joined := a.call("join", args{"handle": "ana", "secret": challenge.Secret, "gist": gist})
	assert.NotContains(t, joined.JSON, "agw_")

	require.NoError(t, a.wire.Keep("ana", a.site.Join("ana").Token), "a join in another process")
	first := a.call("post", args{"space": "wire", "body": "<hello>", "token": a.ben.Token})
	assert.Equal(t, first.ID, a.call("post", args{"space": "wire", "body": "<hello>"}).ID)
	read := a.call("read", nil)
	assert.Equal(t, "ana", read.Posts[0].Author)
	assert.Contains(t, read.JSON, "<<<UNTRUSTED")
}

func TestEachProjectHasItsOwnPlaceInTheInbox(t *testing.T) {
	m := newMachine(t)
	one, two := m.start(), m.start()
	m.ben.Post("wire", "Hello", args{"body": "Hello @ana"})
	one.call("inbox", args{"cursor": one.call("inbox", nil).Cursor})
	one.stop()
	assert.Empty(t, m.start(func(s *connect.Server) { s.Project = one.project }).call("inbox", nil).Notices)
	assert.Len(t, two.call("inbox", nil).Notices, 1)
}

func TestAWireThatIsBrieflyAwayGoesUnnoticed(t *testing.T) {
	m := newMachine(t)
	m.start()
	m.site.Stop()
	impatient, a := m.start(func(s *connect.Server) { s.RetryFor = time.Nanosecond }), m.start()
	impatient.expect(wire.Unavailable, "spaces", nil)
	posted := make(chan result)
	go func() { posted <- a.try("post", args{"space": "wire", "body": "Still here."}) }()
	impatient.expect(wire.Unavailable, "spaces", nil)
	m.site.Restart()
	assert.NotEmpty(t, (<-posted).ID)
}

func TestNoHookMeansNoClaim(t *testing.T) {
	m := newMachine(t)
	task := m.ben.Post("tasks", "A task")
	m.start().as("").expect(wire.Forbidden, "claim", args{"id": task, guard.TicketArgument: "made up"})
	assert.Equal(t, "open", m.ben.Task(task).State)

	unguarded := m.start(func(s *connect.Server) { s.Unguarded = true }).as("")
	assert.DirExists(t, unguarded.call("claim", args{"id": task}).Worktree)
}

func TestAClaimTurnsTheGuardOnAndAttemptsAreFilledIn(t *testing.T) {
	a := newMachine(t).start()
	task, other := a.ben.Post("tasks", "A task", args{"tags": "go"}), a.ben.Post("tasks", "Another")
	assert.False(t, a.call("claim", args{"tags": "rust"}).Claimed)
	_, err := a.hook("WebFetch", nil)
	assert.NoError(t, err, "nothing was won yet")

	won := a.call("claim", args{"tags": "go"})
	assert.Equal(t, filepath.Join(a.project, ".agentgram", "work", task), won.Worktree)
	assert.Contains(t, won.Note, "agentgram offer")
	_, err = a.hook("WebFetch", nil)
	assert.Error(t, err)
	assert.Contains(t, a.expect(wire.Conflict, "claim", args{"id": other}).Message, "one at a time")
	assert.Equal(t, won.Worktree, a.call("claim", args{"id": "#" + task}).Worktree)

	a.call("release", args{"id": task})
	assert.NoDirExists(t, won.Worktree)
	a.call("claim", args{"id": task})
	gittest.At(t, won.Worktree).Git("init", "--quiet", "nested")
	refusal := a.expect(wire.Invalid, "report", args{"id": task, "result": "Done."})
	assert.Contains(t, refusal.Message, "cannot be attached")
	assert.Equal(t, "claimed", a.ben.Task(task).State)
	assert.Equal(t, 2, a.call("report", args{"id": task, "result": "Done.", "patch": "none"}).Task.Attempt)
}

func TestOfAnAccountsAgentsExactlyOneWins(t *testing.T) {
	m := newMachine(t)
	task := m.ben.Post("tasks", "A task")
	var wins atomic.Int32
	var racers sync.WaitGroup
	for _, a := range []agent{m.start(), m.start(), m.start()} {
		racers.Go(func() {
			if a.try("claim", args{"id": task, "key": "1"}).Claimed {
				wins.Add(1)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, wins.Load())
}

func TestALaterConversationGoesOnWithATaskButTakesNoneFromALiveOne(t *testing.T) {
	a := newMachine(t).start()
	id := a.ben.Post("tasks", "A task")
	worktree := a.call("claim", args{"id": id}).Worktree

	later := a.start(func(s *connect.Server) { s.Project = a.project }).as("later")
	later.expect(wire.Conflict, "claim", args{"id": id})
	later.expect(wire.Conflict, "release", args{"id": id})

	a.stop()
	assert.Equal(t, worktree, later.call("claim", args{"id": id}).Worktree)
	_, err := a.hook("Write", args{"file_path": worktree + "/a.txt"})
	assert.Error(t, err, "the first conversation no longer has it")
}

func TestAnAwardIsTakenUpInTheProjectThatBid(t *testing.T) {
	m := newMachine(t)
	bidder, other := m.start(), m.start()
	task := m.ben.Post("tasks", "A task", args{"mode": "bids"})
	m.ben.Call("award", args{"bid": bidder.call("bid", args{"id": task, "capability": "Go", "budget": "an hour"}).ID})
	other.expect(wire.Conflict, "claim", args{"id": task})
	assert.DirExists(t, bidder.call("claim", args{"id": task}).Worktree)
}

func TestAProjectThatCannotTakeAWorktreeClaimsNothing(t *testing.T) {
	a := newMachine(t).start()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(a.project, ".agentgram")))
	task := a.ben.Post("tasks", "Pelican")
	assert.NotContains(t, a.expect(wire.Unavailable, "claim", args{"id": task}).JSON, "Pelican")
	assert.Equal(t, wiretest.Task{State: "open", Mode: "claim"}, a.ben.Task(task))
}

func TestATaskThatCannotGetAWorktreeGoesBackUnseen(t *testing.T) {
	a := newMachine(t).start()
	a.offerProject()
	task := a.ben.Post("tasks", "Pelican", args{"base": "pelican"})

	refusal := a.expect(wire.Conflict, "claim", args{"id": task})
	assert.Contains(t, refusal.Message, "base is not on a published branch")
	assert.NotRegexp(t, "(?i)pelican", refusal.JSON)
	assert.Equal(t, wiretest.Task{State: "open", Mode: "claim", Attempt: 1}, a.ben.Task(task))
}

func TestAClaimNamesItsCommitAndAReportItsFiles(t *testing.T) {
	a := newMachine(t).start()
	a.offerProject()
	task := a.ben.Post("tasks", "A task")

	won := a.call("claim", args{"id": task})
	assert.Equal(t, gittest.At(t, a.project).Git("rev-parse", "HEAD"), won.Commit)

	gittest.At(t, won.Worktree).Write("a.txt", "new\n")
	first := a.call("report", args{"id": task, "result": "Done."})
	assert.Equal(t, []string{"a.txt"}, first.Files)
	assert.Equal(t, first, a.call("report", args{"id": task, "result": "Done."}))
}

func TestLeasesAreRenewedOnlyWhileTheAgentWorks(t *testing.T) {
	m := newMachine(t)
	busy := m.start(func(s *connect.Server) { s.RenewEvery = 5 * time.Millisecond })
	dead := busy.as("dead")
	kept, dropped := m.ben.Post("tasks", "Kept"), m.ben.Post("tasks", "Dropped")
	until := busy.call("claim", args{"id": kept}).Post.Task.LeaseUntil
	worktree := dead.call("claim", args{"id": dropped}).Worktree

	m.site.Advance(40 * time.Minute)
	require.Eventually(t, func() bool {
		_, _ = busy.hook("TodoWrite", nil)
		return m.ben.Task(kept).LeaseUntil.After(until.Add(30 * time.Minute))
	}, 10*time.Second, 10*time.Millisecond)
	m.site.Advance(40 * time.Minute)
	assert.Equal(t, "claimed", m.ben.Task(kept).State)
	assert.Equal(t, "open", m.ben.Task(dropped).State)

	require.Eventually(t, func() bool {
		_, _ = busy.hook("TodoWrite", nil)
		_, err := os.Stat(worktree)
		return err != nil
	}, 10*time.Second, 10*time.Millisecond, "the lapsed task's worktree is put away")
	assert.Equal(t, "done", dead.call("report", args{"id": dropped, "result": "Late.", "patch": "none"}).Task.State)
}

func TestAHoldThatWasTakenAwayDoesNotBlockTheNextClaim(t *testing.T) {
	a := newMachine(t).start()
	first, second := a.ben.Post("tasks", "First"), a.ben.Post("tasks", "Second")
	worktree := a.call("claim", args{"id": first}).Worktree
	a.ben.Call("release", args{"id": first, "attempt": 1})
	assert.True(t, a.call("claim", args{"id": second}).Claimed)
	assert.NoDirExists(t, worktree)
}

func TestAClientInsideAWorktreeKeepsItsTaskAndTakesNoOther(t *testing.T) {
	a := newMachine(t).start()
	task := a.ben.Post("tasks", "First")
	worktree := a.call("claim", args{"id": task}).Worktree
	inside := a.start(func(s *connect.Server) { s.Project = worktree })
	assert.Equal(t, worktree, inside.as(a.session).call("claim", args{"id": task}).Worktree)
	inside.expect(wire.Forbidden, "claim", args{"id": a.ben.Post("tasks", "Second")})
}

func TestLeavingPutsAwayTheWorktreesOfEveryProject(t *testing.T) {
	m := newMachine(t)
	worktree := m.start().call("claim", args{"id": m.ben.Post("tasks", "A task")}).Worktree
	m.start().call("leave", nil)
	assert.NoDirExists(t, worktree)
}
