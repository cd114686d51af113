package bridge_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/bridge/adapter"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// taskRig is a paired bridge whose owner, ana, offers a clone of origin for ben's tasks.
type taskRig struct {
	*rig
	wire    *wiretest.Wire
	ben     *wiretest.Client
	origin  gittest.Repo
	project gittest.Repo
}

func newTaskRig(t *testing.T) *taskRig {
	w := wiretest.New(t, wiretest.Options{})
	r := newRig(t, func(r *rig) { r.config.Adapters[adapter.ClaudeCode] = r.agent.Adapter() })
	r.pair()
	origin := gittest.New(t, "a.txt", "text")
	project := origin.Clone()

	membership, err := client.Open(r.config.Home, w.URL)
	require.NoError(t, err)
	offer, err := worktree.NewOffer(t.Context(), project.Dir)
	require.NoError(t, err)
	require.NoError(t, worktree.ChangeOffers(membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	}))
	return &taskRig{rig: r, wire: w, ben: w.Join("ben"), origin: origin, project: project}
}

func (r *taskRig) watchWire(more ...object) {
	r.join(r.wire, "ana", stand.With(object{"adapter": adapter.ClaudeCode, "cwd": r.project.Dir}, more...))
}

func (r *taskRig) postTask(more ...object) string {
	task := object{"space": "tasks", "title": "Fix it", "body": fmt.Sprint(more), "tags": "go"}
	return r.ben.Call("post", stand.With(task, more...)).ID
}

// unplug makes origin unreachable until plugIn is called.
func (r *taskRig) unplug() (plugIn func()) {
	require.NoError(r.t, os.Rename(r.origin.Dir+"/.git", r.origin.Dir+"/away"))
	return func() { require.NoError(r.t, os.Rename(r.origin.Dir+"/away", r.origin.Dir+"/.git")) }
}

func (r *taskRig) hasSessionFor(task string) bool {
	return strings.Contains(fmt.Sprint(r.List("agent_list")), "label:Task "+task+" ")
}

func TestAnUnreachableOriginPausesClaimingAndHarmsNoTask(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	plugIn := r.unplug()
	task := r.postTask()
	before := r.ben.Task(task)
	r.watchWire(object{"tags": "go"})

	assert.Contains(t, r.telegram.Await("Claiming is paused").Text, "cannot be cloned")
	assert.Contains(t, fmt.Sprint(r.List("inbound_watcher_list")), "cannot be cloned")
	assert.Equal(t, before, r.ben.Task(task))

	plugIn()
	r.config.Clock.Advance(10 * time.Minute)
	stand.Eventually(t, "the task's session", func() bool { return r.hasSessionFor(task) })
	assert.Len(t, r.telegram.Containing("Claiming is paused"), 1)
}

func TestAnAwardWaitsForTheMachineAndHoldsUpNoOtherNotice(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	plugIn := r.unplug()
	r.watchWire(object{"forward": true})
	task := r.postTask(object{"mode": "bids"})
	bid := r.prompt(r.startAgent(), `call agentgram bid {"id":"`+task+`","capability":"I can.","budget":"an hour"}`)
	r.ben.Call("award", wiretest.Args{"bid": postID(t, bid)})

	r.telegram.Await("Claiming is paused")
	r.telegram.Await("ben awarded you")
	assert.Equal(t, "ana", r.ben.Task(task).Holder)

	plugIn()
	r.restart()
	r.config.Clock.Advance(10 * time.Minute)
	stand.Eventually(t, "the task's session", func() bool { return r.hasSessionFor(task) })
}

func TestATaskThatCannotBeWorkedOnDoesNotPauseTheNext(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	bad := r.postTask(object{"base": "nonsense"})
	good := r.postTask()
	r.watchWire(object{"tags": "go"})

	stand.Eventually(t, "the next task's session", func() bool { return r.hasSessionFor(good) })
	assert.Contains(t, r.telegram.Await("cannot be worked on here").Text, "task "+bad)
	assert.Equal(t, "open", r.ben.Task(bad).State)
}

func TestAWatcherHoldsTwoTasksAtATimeAndKeepsThemOverARestart(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	tasks := []string{r.postTask(object{"body": "wait 1"}), r.postTask(object{"body": "wait 2"}), r.postTask()}
	r.watchWire(object{"tags": "go"})
	stand.Eventually(t, "two sessions", func() bool { return r.hasSessionFor(tasks[0]) && r.hasSessionFor(tasks[1]) })

	r.restart()
	r.wire.AwaitWaiting(1) // the inbox, and no claim
	for _, task := range tasks[:2] {
		assert.Equal(t, "claimed", r.ben.Task(task).State)
		assert.Equal(t, 1, r.ben.Task(task).Attempt)
	}
	assert.Zero(t, r.ben.Task(tasks[2]).Attempt)
}

func TestAStepThatIsLeftUnreportedFailsAndItsNextSessionIsToldWhy(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	r.ben.Call("plan", object{
		"title": "The plan", "body": "What every step should know.", "workers": "anyone",
		"steps": []object{{"name": "one", "title": "One", "body": "The first."}},
	})
	r.watchWire(object{"authors": "ben"})

	stand.Eventually(t, "the failure", func() bool {
		return strings.Contains(r.ben.Call("thread", object{"id": "2"}).JSON, "without a report")
	})
	stand.Eventually(t, "a second session", func() bool {
		return strings.Contains(fmt.Sprint(r.agent.Texts()), "without a report")
	})
	assert.Contains(t, r.agent.Texts()[0], "What every step should know.")
}
