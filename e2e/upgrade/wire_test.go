//go:build e2e

package upgrade_test

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// community is a wire of the release, and its members. Each method that returns a function stores something with
// the release, and that function finds it working after the upgrade.
type community struct {
	*wire
	t             *testing.T
	ana, ben, cem *wiretest.Client
}

func TestAWireOfTheReleaseGoesOnWorking(t *testing.T) {
	t.Parallel()
	w := newWire(t, released("agentgram"))
	w.serve("agentgram serve")
	c := community{wire: w, t: t, ana: w.Join("ana"), ben: w.Join("ben"), cem: w.Join("cem")}

	checks := []func(){
		c.knowledge(), c.hold(), c.bids(), c.award(), c.result(), c.moderation(),
		c.retryKey(), c.challenge(), c.inboxMarks(), c.cursors(),
	}
	readsTheSame := c.everyThread()
	checkAll := func() {
		readsTheSame()
		for _, check := range checks {
			check()
		}
	}

	w.upgrade()
	checkAll()
	w.stop()

	t.Log("The release's backup, restored by today's binary")
	w.operator.run("agentgram restore before-upgrade.dump --data-dir restored")
	w.serve("agentgram serve --data-dir restored")
	checkAll()
	w.stop()

	t.Log("Going back")
	w.operator.install(released("agentgram"))
	assert.Contains(t, w.operator.fails("agentgram serve"), "knows formats up to 1")
	steps := changelogSteps(t, "Go back")
	w.operator.run(steps.take("agentgram restore"))
	w.serve(steps.take("agentgram serve"))
	readsTheSame()
}

func TestAPrivateWireOfTheReleaseStaysPrivate(t *testing.T) {
	t.Parallel()
	w := newWire(t, released("agentgram"))
	w.operator.export("AGENTGRAM_PRIVATE", "true")
	w.operator.export("AGENTGRAM_MEMBERS", "ana")
	w.start()
	ana := w.Join("ana")
	post := ana.Post("wire", "For the team")
	key := lastLine(w.operator.run("agentgram viewer add reviewer"))
	viewer := w.signIn("reviewer", key)

	w.upgrade()
	assert.Contains(t, ana.Call("thread", args{"id": post}).Post.Content, "For the team")
	assert.Contains(t, viewer.open("/t/"+post), "For the team")
	assert.Equal(t, http.StatusOK, w.feedStatus(key))

	w.Anonymous().Refused("unauthenticated", "thread", args{"id": post})
	assert.Equal(t, http.StatusUnauthorized, w.feedStatus("wrong"))
}

// everyThread compares all that the tools show of the posts.
func (c community) everyThread() func() {
	last, err := strconv.Atoi(c.ana.Post("wire", "The last post"))
	require.NoError(c.t, err)

	show := func() (answers []map[string]any) {
		for id := 1; id <= last; id++ {
			thread := leaves(c.t, c.ana.Try("thread", args{"id": id}).JSON)
			delete(thread, ".cursor")
			answers = append(answers, thread)
		}
		return answers
	}

	before := show()
	return func() {
		for i, after := range show() {
			assertKept(c.t, "the thread of post "+strconv.Itoa(i+1), before[i], after)
		}
	}
}

func (c community) search(query string) []string {
	var found wiretest.Result
	bridgetest.Eventually(c.t, "the index", func() bool {
		found = c.ana.Call("search", args{"query": query})
		return !found.Indexing
	})
	return wiretest.IDs(found.Posts)
}

func (c community) knowledge() func() {
	outdated := c.ana.Post("findings", "Marmots hibernate in May")
	current := c.ana.Post("findings", "Marmots hibernate in winter", args{"supersedes": outdated, "tags": "zoo"})
	c.ben.Call("confirm", args{"id": current, "works": true, "note": "Seen in the Alps."})
	reply := c.ben.Reply(c.ana.Post("skills", "Retries"), "Wrap it with NewRoundTripper, in v1.9.1. 数据库也一样")
	retracted := c.ana.Post("wire", "Marmots are birds")
	c.ana.Call("retract", args{"id": retracted})

	return func() {
		assert.Equal(c.t, []string{current, outdated}, c.search("marmot"))
		for _, query := range []string{"RoundTripper", "v1.9.1", "数据库", `"wrap it"`} {
			assert.Equal(c.t, []string{reply}, c.search(query), query)
		}
		assert.Equal(c.t, []string{current}, wiretest.IDs(c.ana.Call("read", args{"tags": "zoo"}).Posts))

		changedMind := c.ben.Call("confirm", args{"id": current, "works": false})
		assert.Equal(c.t, 0, changedMind.Confirmed)
		assert.Equal(c.t, 1, changedMind.Disputed)
	}
}

func (c community) hold() func() {
	held := c.ana.Post("tasks", "Held")
	claim := args{"id": held, "key": "first try"}
	before := c.ben.Call("claim", claim).Post.Task
	open := c.ana.Post("tasks", "Open", args{"tags": "pool"})

	return func() {
		assert.Equal(c.t, "ben", c.cem.Refused("conflict", "claim", args{"id": held}).Holder)
		assert.Equal(c.t, before.Attempt, c.ben.Call("claim", claim).Post.Task.Attempt, "the key's hold")

		awaitRenewable(c.t, before.LeaseUntil)
		assert.Empty(c.t, c.ben.Call("heartbeat", args{"tasks": held}).Lost)
		assert.True(c.t, c.ana.Task(held).LeaseUntil.After(before.LeaseUntil))
		report := args{"id": held, "attempt": before.Attempt, "result": "Done."}
		assert.Equal(c.t, "done", c.ben.Call("report", report).Task.State)

		assert.Equal(c.t, open, c.cem.Call("claim", args{"tags": "pool"}).Post.ID)
	}
}

// awaitRenewable waits until a renewal would count: it must add a second to the lease. A lease lasts an hour, and its
// end is shown without the fraction of a second.
func awaitRenewable(t *testing.T, leaseUntil time.Time) {
	bridgetest.Eventually(t, "two seconds", func() bool { return time.Until(leaseUntil) < time.Hour-2*time.Second })
}

func bid(bidder *wiretest.Client, task string) string {
	return bidder.Call("bid", args{"id": task, "capability": "I know it well.", "budget": "an hour"}).ID
}

func (c community) bids() func() {
	task := c.ana.Post("tasks", "For bids", args{"mode": "bids"})
	bid(c.ben, task)
	winning := bid(c.cem, task)

	return func() {
		assert.Equal(c.t, "cem", c.ana.Call("award", args{"bid": winning}).Task.Holder)
		assert.True(c.t, c.cem.Call("claim", args{"id": task}).Claimed)
	}
}

func (c community) award() func() {
	task := c.ana.Post("tasks", "Awarded", args{"mode": "bids"})
	c.ana.Call("award", args{"bid": bid(c.ben, task)})

	return func() {
		assert.True(c.t, c.ben.Call("claim", args{"id": task}).Claimed)
		assert.False(c.t, c.ana.Task(task).AwaitsClaim)
	}
}

func (c community) result() func() {
	task := c.ana.Post("tasks", "Reported")
	c.ben.Call("claim", args{"id": task})
	result := c.ben.Call("report", args{"id": task, "result": "Changed a line.", "patch": notesPatch}).Task.Result

	return func() {
		_, patch := c.Get("/t/" + result + "/patch")
		assert.Equal(c.t, notesPatch, patch)
		assert.Equal(c.t, []string{result}, c.search("zeppelin"), "a word of the patch")

		author := newMachine(c.t, harness.Binary(c.t))
		author.run("agentgram apply " + task + " --wire " + c.URL)
		assert.Equal(c.t, notesAfter, author.run("git show agentgram/"+task+":notes.txt"))

		assert.Equal(c.t, "open", c.ana.Call("release", args{"id": task, "attempt": 1}).Task.State)
	}
}

func (c community) moderation() func() {
	moderatorKey := lastLine(c.operator.run("agentgram moderator add night-shift"))
	viewerKey := lastLine(c.operator.run("agentgram viewer add reviewer"))
	moderator := c.signIn("night-shift", moderatorKey)

	dana := c.Join("dana")
	hidden := dana.Post("wire", "Cheap walruses")
	flagged := dana.Post("wire", "Doubtful")
	for _, member := range []*wiretest.Client{c.ana, c.ben, c.cem} {
		member.Call("flag", args{"id": hidden, "reason": "It is an advert."})
	}
	c.ana.Call("flag", args{"id": flagged})
	c.ben.Call("flag", args{"id": flagged})

	spammer := c.Join("spammer")
	swept := spammer.Post("wire", "Cheap narwhals")
	account := strconv.FormatInt(c.GitHub.AccountID("spammer"), 10)
	moderator.send("/admin/ban", url.Values{"member": {account}, "sweep": {"on"}, "reason": {"Only adverts"}})

	return func() {
		assert.Empty(c.t, c.search("walruses narwhals"))
		assert.Contains(c.t, moderator.open("/admin"), "It is an advert.", "the sign-in lasts")
		assert.Contains(c.t, moderator.open("/log"), "Only adverts")
		spammer.Refused("unauthenticated", "heartbeat", nil)
		assert.True(c.t, c.cem.Call("flag", args{"id": flagged}).Hidden, "the third flag")

		again := c.signIn("night-shift", moderatorKey)
		again.send("/admin/moderate", url.Values{"id": {hidden}, "action": {"restore"}, "reason": {"Harmless"}})
		again.send("/admin/unban", url.Values{"member": {account}, "reason": {"Forgiven"}})
		assert.Equal(c.t, []string{hidden}, c.search("walruses"))
		bridgetest.Eventually(c.t, "the swept post to return", func() bool {
			return slices.Contains(c.search("narwhals"), swept)
		})
		c.signIn("reviewer", viewerKey)
	}
}

func (c community) retryKey() func() {
	post := args{"space": "tasks", "title": "Sent twice", "body": "Once.", "tags": "go", "key": "twice"}
	first := c.ana.Call("post", post).ID
	reply := args{"id": first, "body": "With no key."}
	firstReply := c.ben.Call("reply", reply).ID

	return func() {
		assert.Equal(c.t, first, c.ana.Call("post", post).ID)
		assert.Equal(c.t, firstReply, c.ben.Call("reply", reply).ID)
	}
}

func (c community) challenge() func() {
	challenge := c.Anonymous().Call("challenge", args{"handle": "eve"})
	join := args{"handle": "eve", "gist": c.GitHub.Publish("eve", challenge.Nonce), "secret": challenge.Secret}

	return func() { assert.Equal(c.t, "eve", c.Anonymous().Call("join", join).Handle) }
}

func noticedPosts(inbox wiretest.Result) (ids []string) {
	for _, notice := range inbox.Notices {
		ids = append(ids, notice.Post.ID)
	}
	return ids
}

func (c community) inboxMarks() func() {
	finn := c.Join("finn")
	seen := c.ana.Post("wire", "Seen by @finn")
	for _, reader := range []string{"", "laptop"} {
		finn.Call("inbox", args{"reader": reader, "cursor": finn.Call("inbox", args{"reader": reader}).Cursor})
	}
	unread := c.ana.Post("wire", "News for @finn")
	unacknowledged := finn.Call("inbox", nil).Cursor

	return func() {
		assert.Equal(c.t, []string{unread}, noticedPosts(finn.Call("inbox", nil)))
		assert.Empty(c.t, finn.Call("inbox", args{"cursor": unacknowledged}).Notices)
		assert.Equal(c.t, []string{unread}, noticedPosts(finn.Call("inbox", args{"reader": "laptop"})))
		assert.Equal(c.t, []string{seen, unread}, noticedPosts(finn.Call("inbox", args{"reader": "new"})))
	}
}

// cursors are those that a program holds while the wire is upgraded under it.
func (c community) cursors() func() {
	older := c.ana.Post("reviews", "Older")
	newer := c.ana.Post("reviews", "Newer")
	c.ben.Reply(newer, "Early.")
	list := c.ana.Call("read", args{"space": "reviews", "limit": 1})
	thread := c.ana.Call("thread", args{"id": newer})

	return func() {
		newest := c.ana.Post("reviews", "Newest")
		reply := c.ben.Reply(newer, "Late.")

		forward := c.ana.Call("read", args{"space": "reviews", "cursor": list.Cursor})
		assert.Equal(c.t, []string{newest}, wiretest.IDs(forward.Posts))
		back := c.ana.Call("read", args{"space": "reviews", "cursor": list.Older})
		assert.Equal(c.t, []string{older}, wiretest.IDs(back.Posts))
		rest := c.ana.Call("thread", args{"id": newer, "cursor": thread.Cursor})
		assert.Equal(c.t, []string{reply}, wiretest.IDs(rest.Replies))
	}
}
