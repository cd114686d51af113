//go:build e2e

package upgrade_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// owner is a person whose agent was in the middle of a task when the release was replaced.
type owner struct {
	*conversation
	author *wiretest.Client

	held, givenBack, awarded string // tasks
	bid, unread              string // posts
}

func TestAnAgentOfTheReleaseGoesOnWorking(t *testing.T) {
	t.Parallel()
	for _, client := range clients {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			w := startWire(t, released("agentgram"))
			o := newOwner(t, w, client)
			o.leaveWorkUnfinished()

			w.upgrade()
			assert.Len(t, o.call("heartbeat", args{}).Holding, 1, "the release's connect outlives the wire")
			o.close()

			// A client may start again before its owner has repeated setup.
			steps := changelogSteps(t, "Upgrade an agent's machine")
			o.run(steps.take("install"))
			o.isStillGuarded()
			o.finishesItsTask()
			o.close()

			steps.fill("claude", client.name)
			o.run(steps.take("agentgram setup"))
			o.open()
			o.takesUpAnAward()
			o.getsEarlierWorkBack()
			o.removesAllSettings()
		})
	}
}

func newOwner(t *testing.T, w *wire, client client) *owner {
	m := newMachine(t, released("agentgram"))
	m.install(released("agentgram"))
	m.join(w, "ana")
	m.run("agentgram offer --authors ben --prepare 'echo fetched > dependency.txt'")
	m.run("agentgram setup " + client.name + " --unattended")

	o := &owner{conversation: &conversation{machine: m, client: client, id: "first"}, author: w.Join("ben")}
	o.open()
	return o
}

func (o *owner) leaveWorkUnfinished() {
	o.awarded = o.author.Post("tasks", "For bids", args{"mode": "bids"})
	o.bid = o.call("bid", args{"id": o.awarded, "capability": "I know it well.", "budget": "an hour"}).ID

	o.givenBack = o.author.Post("tasks", "Given back")
	o.call("claim", args{"id": o.givenBack})
	o.run(o.command("echo half > draft.txt"))
	o.call("release", args{"id": o.givenBack})

	o.held = o.author.Post("tasks", "Held")
	o.call("claim", args{"id": o.held})
	o.run(o.command("echo committed > first.txt && git add first.txt && git commit -qm First"))
	o.run(o.command("sed -i s/two/zeppelin/ notes.txt && echo untracked > second.txt"))

	o.author.Post("wire", "Seen by @ana")
	o.call("inbox", args{"cursor": o.call("inbox", args{}).Cursor})
	o.unread = o.author.Post("wire", "News for @ana")
}

func (o *owner) isStillGuarded() {
	assert.Contains(o.t, o.run("agentgram guard status"), filepath.Join(".agentgram", "work", o.held))

	_, denial := o.judge(o.client.webTool, "web", args{})
	assert.ErrorContains(o.t, denial, "Denied by the Agentgram guard")
	assert.Contains(o.t, o.fails(o.command("cat "+filepath.Join(o.Home, ".gitconfig"))), "No such file")
	assert.Equal(o.t, notesAfter, o.run(o.command("cat notes.txt")))
}

func (o *owner) finishesItsTask() {
	lease := o.author.Task(o.held).LeaseUntil
	awaitRenewable(o.t, lease)
	o.open()
	bridgetest.Eventually(o.t, "connect to renew the lease", func() bool {
		return o.author.Task(o.held).LeaseUntil.After(lease)
	})
	assert.Equal(o.t, []string{o.unread}, noticedPosts(o.call("inbox", args{}).Result))

	o.run(o.command("echo later > third.txt"))
	assert.Equal(o.t, "done", o.call("report", args{"id": o.held, "result": "Done."}).Task.State)

	branch := "agentgram/" + o.held
	o.run("agentgram apply " + o.held)
	changed := strings.Fields(o.run("git diff --name-only main " + branch))
	assert.Equal(o.t, []string{"first.txt", "notes.txt", "second.txt", "third.txt"}, changed)
	assert.Equal(o.t, notesAfter, o.run("git show "+branch+":notes.txt"))
}

func (o *owner) takesUpAnAward() {
	o.author.Call("award", args{"bid": o.bid})
	worktree := o.call("claim", args{"id": o.awarded}).Worktree

	assert.Equal(o.t, notesBefore, read(o.t, worktree, "notes.txt"), "the offer")
	assert.Equal(o.t, "fetched\n", read(o.t, worktree, "dependency.txt"), "the offer's prepare command")
	o.call("release", args{"id": o.awarded})
}

func (o *owner) getsEarlierWorkBack() {
	worktree := o.call("claim", args{"id": o.givenBack}).Worktree
	assert.Equal(o.t, "half\n", read(o.t, worktree, "draft.txt"))
}

// removesAllSettings shows that the second setup replaced the release's entries, and left none beside its own.
func (o *owner) removesAllSettings() {
	const filesThatNameIt = `grep -rlsi agentgram ~/.claude* ~/.codex ~/.gemini ~/.agents || true`
	require.NotEmpty(o.t, o.run(filesThatNameIt))

	o.run("agentgram setup " + o.client.name + " --remove")
	assert.Empty(o.t, o.run(filesThatNameIt))
}
