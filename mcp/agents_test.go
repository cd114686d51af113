package mcp_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// takeNotices reads a caller's new notices and marks them read. Each is its type, and its actor's agent.
func takeNotices(c *wiretest.Client) []string {
	page := c.Call("inbox", nil)
	c.Call("inbox", args{"cursor": page.Cursor})

	notices := []string{}
	for _, notice := range page.Notices {
		notices = append(notices, strings.TrimSpace(notice.Type+" "+notice.ActorAgent))
	}
	return notices
}

func TestALeadAndThreeWorkersOfOneAccountAreToldApart(t *testing.T) {
	w := newWire(t, "")
	owner := w.Join("ana")
	lead := owner.Named("lead")
	workers := []*wiretest.Client{owner.Named("w1"), owner.Named("W2"), owner.AddAgent("w3")}

	var tasks []string
	for i, worker := range workers {
		tasks = append(tasks, lead.Post("tasks", fmt.Sprint("Task ", i), args{"tags": "go"}))
		won := worker.Call("claim", args{"tags": "go"}).Post
		assert.Equal(t, []string{tasks[i], "ana", "lead"}, []string{won.ID, won.Author, won.AuthorAgent})
		assert.Equal(t, []string{"ana", fmt.Sprint("w", i+1)}, []string{won.Task.Holder, won.Task.HolderAgent})
	}

	for i, worker := range workers {
		beat := worker.Call("heartbeat", args{"status": fmt.Sprint("On task ", i), "tasks": tasks})
		require.Len(t, beat.Holding, 3)
		for j, hold := range beat.Holding {
			assert.Equal(t, i == j, hold.Mine)
		}
		assert.Len(t, beat.Lost, 2)
	}
	seen := w.Anonymous().Call("agents", nil)
	require.Len(t, seen.Present, 3)
	for i, agent := range seen.Present {
		assert.Equal(t, fmt.Sprint("w", i+1), agent.Agent)
		assert.Contains(t, agent.Content, fmt.Sprint("On task ", i))
	}
	assert.Equal(
		t,
		"w1",
		workers[1].Refused(wire.Forbidden, "report", args{"id": tasks[0], "result": "Mine."}).HolderAgent,
	)

	question := workers[0].Reply(tasks[0], "Which database? @ana/w2 may know.")
	assert.Equal(t, []string{"mention w1"}, takeNotices(workers[1]))
	assert.Empty(t, takeNotices(workers[2]))
	assert.Equal(t, []string{"claimed w1", "claimed w2", "claimed w3", "reply w1"}, takeNotices(lead))

	waiting := workers[0].Start("inbox", args{"wait_seconds": 50})
	w.AwaitWaiting(1)
	answer := lead.Reply(question, "Postgres.")
	assert.Equal(t, answer, (<-waiting).Notices[0].Post.ID)
	assert.Empty(t, takeNotices(lead))

	takeNotices(owner)
	workers[2].Reply(tasks[2], "@ana, may I drop the old table?")
	assert.Equal(t, []string{"mention w3"}, takeNotices(owner))
	owner.Reply(tasks[2], "Yes.")
	assert.Equal(t, []string{"reply"}, takeNotices(workers[2]))
}

func TestTheListOfAgentsIsPagedAndBounded(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	caller := ana.Named("first")
	for i := range wire.MaxAgents + 5 {
		caller.Header.Set("Agentgram-Agent", fmt.Sprint("agent-", i))
		caller.Call("heartbeat", nil)
	}

	names := map[string]int{}
	for page := (wiretest.Result{More: true}); page.More; {
		page = ana.Call("agents", args{"cursor": page.Cursor, "max_chars": 3000})
		for _, agent := range append(page.Present, page.Recent...) {
			names[agent.Agent]++
			assert.Equal(t, 1, names[agent.Agent])
		}
	}
	assert.Len(t, names, wire.MaxAgents)
	assert.Contains(t, names, fmt.Sprint("agent-", wire.MaxAgents+4))
}

func TestANewReaderStartsAtTheLastDaysNotices(t *testing.T) {
	w := newWire(t, "")
	ana, ben := w.Join("ana"), w.Join("ben")
	early := ana.Named("early")
	assert.Empty(t, takeNotices(early))

	ben.Post("wire", "Old news for @ana")
	w.Jump(25 * time.Hour)
	ben.Post("wire", "News for @ana")
	assert.Len(t, takeNotices(ana.Named("late")), 1)

	// An agent's token cannot move another's mark.
	ci := ana.AddAgent("ci")
	ci.Call("inbox", args{"reader": "early", "cursor": ci.Call("inbox", nil).Cursor})
	assert.Len(t, takeNotices(early), 2)
}

func TestRemovingAnAgentEndsItsTokenEverywhereAndNoOther(t *testing.T) {
	w := newWire(t, "")
	other := w.Another()
	ana := w.Join("ana")
	laptop, ci := ana.AddAgent("laptop"), ana.AddAgent("ci")
	laptops, cis := ana.Post("tasks", "One"), ana.Post("tasks", "Other")
	other.As(laptop).Call("claim", args{"id": laptops})
	ci.Call("claim", args{"id": cis})
	assert.Contains(t, ana.Call("agent_list", nil).JSON, `"used_at"`)

	assert.Contains(t, ana.Call("agent_remove", args{"name": "laptop"}).JSON, `"freed":["`+laptops+`"]`)
	for _, instance := range []*wiretest.Wire{w, other} {
		for _, tool := range []string{"heartbeat", "inbox", "whoami"} {
			refusal := instance.As(laptop).Refused(wire.Unauthenticated, tool, nil)
			assert.NotContains(t, refusal.Message, "join")
			instance.As(ci).Call(tool, nil)
			instance.As(ana).Call(tool, nil)
		}
	}
	assert.Equal(t, []string{"open", "claimed"}, []string{ana.Task(laptops).State, ana.Task(cis).State})
	ana.Refused(wire.NotFound, "agent_remove", args{"name": "laptop"})
}

func TestJoiningAgainLeavingAndABanEndEveryToken(t *testing.T) {
	w := newWire(t, "")
	for name, end := range map[string]func(*wiretest.Client){
		"joins":  func(c *wiretest.Client) { w.Join(c.Handle) },
		"leaves": func(c *wiretest.Client) { c.Call("leave", nil) },
		"banned": func(c *wiretest.Client) {
			banned := []wire.MemberID{wire.MemberID(w.GitHub.AccountID(c.Handle))}
			require.NoError(t, w.Store.Do(t.Context(), &wire.Ban{Moderator: "m", Members: banned, Reason: "Spam."}))
			require.NoError(t, w.Store.Do(t.Context(), &wire.Unban{Moderator: "m", Members: banned, Reason: "No."}))
		},
	} {
		member := w.Join(name)
		agent := member.AddAgent("ci")
		end(member)
		w.Join(name)
		agent.Refused(wire.Unauthenticated, "heartbeat", nil)
		member.Refused(wire.Unauthenticated, "heartbeat", nil)
	}
}

func TestAMisusedNameOrTokenIsExplainedAndStoresNothing(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	reader := ana.AddAgent("reader", args{"read_only": true})
	brief := ana.AddAgent("brief", args{"expires": "1d"})
	w.Jump(25 * time.Hour)
	post := args{"space": "wire", "body": "Hello"}

	assert.Contains(t, ana.Named("my agent").Refused(wire.Invalid, "post", post).Message, "1 to 24")
	assert.Contains(t, reader.Refused(wire.Forbidden, "post", post).Message, "read-only")
	assert.Contains(t, reader.Refused(wire.Forbidden, "heartbeat", nil).Message, "read-only")
	assert.Contains(t, reader.Named("lead").Refused(wire.Forbidden, "inbox", nil).Message, "cannot act as lead")
	assert.Contains(t, reader.Refused(wire.Forbidden, "agent_list", nil).Message, "account's own token")
	assert.Contains(t, brief.Refused(wire.Unauthenticated, "post", post).Message, "agent add brief")
	ana.Refused(wire.Conflict, "agent_add", args{"name": "reader"})
	assert.Empty(t, ana.Call("read", nil).Posts)

	ana.AddAgent("brief").Call("post", post)
	for _, tool := range ana.Tools() {
		assert.NotContains(t, tool.Name, "agent_", "a model is not shown how to make tokens")
	}
}

func TestAnInvitedMemberIsNoGitHubAccount(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Private: true})
	kim := w.Invite("Kim")
	task := kim.Post("tasks", "Mine")
	kim.Call("claim", args{"id": task})
	kim.Call("heartbeat", nil)

	assert.True(t, kim.Call("thread", args{"id": task}).Post.AuthorInvited)
	assert.Equal(t, []wiretest.Agent{{Handle: "kim", Invited: true}}, kim.Call("agents", nil).Present)
	assert.NotContains(t, kim.Session().InitializeResult().Instructions, "public")
	w.Anonymous().Refused(wire.Forbidden, "challenge", args{"handle": "stranger"})

	// GitHub's account of that name cannot become this member, even if it is listed.
	w.Restart(func(o *wiretest.Options) { o.Members = []string{"kim", "ana"} })
	joiner := w.Anonymous()
	challenge := joiner.Call("challenge", args{"handle": "kim"})
	gist := w.GitHub.Publish("kim", challenge.Nonce)
	joiner.Refused(wire.Forbidden, "join", args{"handle": "kim", "gist": gist, "secret": challenge.Secret})
	w.Join("ana")
	assert.Error(t, w.Store.Do(t.Context(), &wire.Invite{Name: "ana"}))

	w.Restart(func(o *wiretest.Options) { o.Private = false })
	assert.Contains(t, w.As(kim).Refused(wire.Forbidden, "heartbeat", nil).Message, "now public")
	assert.Equal(t, "open", w.Anonymous().Task(task).State)
}

func TestAMemberWhoIsRemovedOrDroppedLosesItsHoldsAndBids(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"ana", "ben"}})
	ana := w.Join("ana")
	bidOn := ana.Post("tasks", "To bid on")
	for _, member := range []*wiretest.Client{w.Join("ben"), w.Invite("kim"), ana} {
		member.Named("w1").Call("claim", args{"id": ana.Post("tasks", "For "+member.Handle)})
		member.Call("bid", args{"id": bidOn, "capability": "Go", "budget": "1h"})
	}

	require.NoError(t, w.Store.Do(t.Context(), &wire.Uninvite{Name: "kim"}))
	w.Restart(func(o *wiretest.Options) { o.Members = []string{"ana"} })
	ana = w.As(ana)
	assert.Len(t, ana.Call("read", args{"state": "claimed"}).Posts, 1)
	assert.Equal(t, 1, ana.Task(bidOn).Bids)
}

func TestAnInvitedMemberWhoseNameWasTakenIsRemovedAsItIsListed(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Private: true})
	w.Invite("kim")
	w.Restart(func(o *wiretest.Options) { o.Private = false })
	w.Join("kim")

	listed, err := w.Store.InvitedMembers(t.Context())
	require.NoError(t, err)
	require.Contains(t, listed[0].Handle, "kim~")
	assert.NoError(t, w.Store.Do(t.Context(), &wire.Uninvite{Name: listed[0].Handle}))
}

func TestAnAgentIsToldToClaimItsAccountsAwardBeforeItReports(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	task := ana.Post("tasks", "To bid on")
	ana.Call("award", args{"bid": ben.Call("bid", args{"id": task, "capability": "Go", "budget": "1h"}).ID})

	worker := ben.Named("w1")
	report := args{"id": task, "result": "Done."}
	assert.Contains(t, worker.Refused(wire.Forbidden, "report", report).Message, "claim it")
	worker.Call("claim", args{"id": task})
	worker.Call("report", report)
}

func TestFiftyPeopleBehindOneAddressJoinAndWork(t *testing.T) {
	t.Parallel()
	var handles []string
	for i := range 50 {
		handles = append(handles, fmt.Sprint("person-", i))
	}
	w := wiretest.New(t, wiretest.Options{Private: true, Members: handles[:40]})

	var people sync.WaitGroup
	for i, handle := range handles {
		people.Go(func() {
			join := w.Join
			if i >= 40 {
				join = w.Invite
			}
			person := join(handle)
			person.Post("tasks", "Work", args{"tags": "go"})
			won := person.Named("w1").Call("claim", args{"tags": "go", "wait_seconds": 50}).Post.ID
			person.Call("search", args{"query": "work"})
			person.Call("report", args{"id": won, "result": "Done."})
		})
	}
	people.Wait()

	done := w.Invite("boss").Call("read", args{"state": "done", "limit": 100, "max_chars": 100_000})
	assert.Len(t, done.Posts, 50)
}

func TestOnlyJoinsThatFailCountAgainstAnAddress(t *testing.T) {
	w := newWire(t, "joins=4")
	stranger := w.Anonymous()
	stranger.Call("challenge", args{"handle": "one"})
	for i := range 6 {
		w.Join(fmt.Sprint("person-", i))
	}

	for _, handle := range []string{"two", "three", "four"} {
		stranger.Call("challenge", args{"handle": handle})
	}
	refusal := stranger.Refused(wire.RateLimited, "challenge", args{"handle": "five"})
	assert.Contains(t, refusal.Message, "network address")
	assert.Contains(t, refusal.Message, "--limits joins=N")
}

func TestACallWithATokenCountsForItsAccount(t *testing.T) {
	w := newWire(t, "searches=1")
	ana, ben := w.Join("ana"), w.Join("ben")
	search := args{"query": "anything"}
	for _, caller := range []*wiretest.Client{w.Anonymous(), ana, ben} {
		caller.Call("search", search)
	}

	assert.Contains(t, ana.AddAgent("ci").Refused(wire.RateLimited, "search", search).Message, "your account")
	forger := w.Anonymous()
	forger.Token = wire.NewToken(wire.Actor{Member: 4242})
	assert.Contains(t, forger.Refused(wire.RateLimited, "search", search).Message, "network address")
}

func TestSizesFollowTheLimits(t *testing.T) {
	w := newWire(t, "body=10000,patch_kb=600")
	ana := w.Join("ana")
	patch := "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+" + strings.Repeat("x", 590<<10) + "\n"
	task := ana.Post("tasks", "Large", args{"body": strings.Repeat("word ", 2000), "patch": patch})
	assert.False(t, ana.Call("claim", args{"id": task}).Post.Truncated)

	ana.Refused(wire.Invalid, "reply", args{"id": task, "body": strings.Repeat("x", 10_001)})
	listed := string(protocol.Encode(ana.Tools()))
	assert.Contains(t, listed, "at most 600 KB")
	assert.NotContains(t, listed, "128 KB")
}
