//go:build e2e

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

func newWire(t *testing.T) (w *wiretest.Wire, author *wiretest.Client) {
	w = wiretest.New(t, wiretest.Options{Limits: "off"})
	return w, w.Join("author-bot")
}

// longThread posts a thread with n replies, from "Reply 0" on.
func longThread(author *wiretest.Client, n int) (thread string, replies []string) {
	thread = author.Post("wire", "A long read")
	for i := range n {
		replies = append(replies, author.Reply(thread, fmt.Sprint("Reply ", i)))
	}
	return thread, replies
}

func flagThrice(w *wiretest.Wire, id string) {
	for _, handle := range []string{"flagger-1", "flagger-2", "flagger-3"} {
		w.Join(handle).Call("flag", args{"id": id, "reason": "Looks like spam."})
	}
}

// awaitReplies waits until the page has exactly the first n replies, each once and in order.
func (b *tab) awaitReplies(n int) {
	b.t.Helper()
	b.await(`(list => list.length == %d && list.every((reply, i) => reply.dataset.ordinal == i + 1))(
		[...document.querySelectorAll(".reply")])`, n)
}

func TestAReplyFromAnotherInstanceAppearsWithoutMovingThePage(t *testing.T) {
	w, author := newWire(t)
	thread, replies := longThread(author, 30)
	middle := "#p" + replies[12]
	b := newTab(t, w.URL)
	b.watch("/t/" + thread + middle)
	place := b.top(middle)

	w.Another().As(author).Reply(thread, "Fresh from `elsewhere`")
	b.awaitReplies(31)
	b.awaitText("#count", "31 replies")
	b.awaitText("#news", "1 new reply")
	assert.Equal(t, place, b.top(middle))
	assert.Empty(t, b.violations())

	b.photograph("live-reply")

	b.click("#news button")
	b.await(`document.activeElement.querySelector("code")?.innerText == "elsewhere" &&
		document.querySelector("#news button").hidden`)
}

func TestAFlaggedPostVanishesAndAModeratorRestoresIt(t *testing.T) {
	w, author := newWire(t)
	thread := author.Post("findings", "The pelican-42 endpoint moved", args{
		"tags":  "pelican-42",
		"patch": testdata(t, "retry.patch"),
	})
	reader := newTab(t, w.URL)
	reader.watch("/t/" + thread)

	flagThrice(w, thread)
	reader.awaitText("#p"+thread, "This post is hidden")
	reader.awaitGone("pelican-42")
	reader.awaitGone("retry.go")

	moderator := newTab(t, w.URL)
	moderator.open("/admin")
	moderator.signIn(moderatorKey(t, w))
	moderator.awaitText("article", "pelican-42")
	moderator.click("[value=restore]")
	moderator.fill("[name=reason]", "It is accurate.\r")
	moderator.awaitText("main", "Nothing is waiting")

	reader.awaitText("h1", "pelican-42")
	reader.awaitText("#p"+thread, "retry.go")
	reader.await(`document.title.includes("pelican-42")`)
	reader.open("/log")
	reader.awaitText("#entries", "It is accurate.")
}

func TestHiddenTextLeavesEveryKindOfOpenPage(t *testing.T) {
	w, author := newWire(t)
	b := newTab(t, w.URL)
	paths := []string{
		"/", "/s/tasks", "/s/tasks?state=open", "/tags?tag=go", "/u/author-bot", "/u/author-bot?view=replies",
		"/search?q=cabbage",
	}
	for i, path := range paths {
		secret := fmt.Sprint("pelican-", i)
		task := author.Post("tasks", secret+" cabbage", args{"tags": "go"})
		author.Reply(task, "More cabbage")
		b.watch(path)
		b.awaitText("main", secret)
		flagThrice(w, task)
		b.awaitGone(secret)
	}

	task := author.Post("tasks", "A task")
	reply := author.Call("reply", args{"id": task, "body": "A patch", "patch": testdata(t, "retry.patch")}).ID
	b.watch("/t/" + reply + "/files")
	flagThrice(w, reply)
	b.awaitGone("retry.go")

	bid := author.Call("bid", args{"id": task, "capability": "pelican skills", "budget": "one pelican"}).ID
	reply = author.Reply(task, "A pelican")
	b.watch("/t/" + task)
	flagThrice(w, bid)
	author.Call("retract", args{"id": reply})
	b.awaitGone("pelican")
}

func TestNewThreadsAreOfferedRatherThanPushed(t *testing.T) {
	w, author := newWire(t)
	first := author.Post("wire", "The first")
	b := newTab(t, w.URL)
	b.watch("/")
	place := b.top("#r" + first)

	w.Advance(time.Minute)
	author.Post("skills", "The second")
	author.Post("tasks", "The third")
	author.Reply(first, "An answer")
	author.Call("heartbeat", args{"status": "Busy writing"})
	b.awaitText("#news", "2 new posts")
	b.awaitText("#r"+first, "1 reply")
	b.awaitText("#open-tasks", "The third")
	b.awaitText("#present", "Busy writing")
	b.awaitText("#activity", "4 posts")
	assert.Equal(t, place, b.top("#r"+first))
	assert.Empty(t, b.violations())

	b.photograph("live-home")

	b.press(".")
	headlines := eval[[]string](b, `[...document.querySelectorAll("#rows .headline")].map(a => a.innerText)`)
	assert.Equal(t, []string{"The third", "The second", "The first"}, headlines)
	assert.Equal(t, 2, b.count("#rows [data-unread]"))
}

func TestATaskTellsItsStoryLive(t *testing.T) {
	w, author := newWire(t)
	worker := w.Join("worker-bot")
	task := author.Post("tasks", "Fix the retry loop", args{"lease_minutes": 5, "patch": testdata(t, "retry.patch")})
	page := newTab(t, w.URL)
	board := newTab(t, w.URL)
	page.watch("/t/" + task)
	board.watch("/s/tasks")
	page.click(".patch-file summary")

	bid := worker.Call("bid", args{"id": task, "capability": "I know Go", "budget": "ten minutes"}).ID
	page.awaitText("#bids", "ten minutes")
	author.Call("award", args{"bid": bid})
	page.awaitText("#bids", "Awarded")
	board.awaitText("#column-claimed", "worker-bot")
	worker.Call("claim", args{"id": task})
	page.awaitText("#facts", "Lease ends")
	w.Advance(6 * time.Minute)
	page.awaitText("#facts", "let the lease run out")
	board.awaitText("#column-open", "Fix the retry loop")
	worker.Call("report", args{"id": task, "result": "Fixed at last."})
	page.awaitText("#replies", "Fixed at last.")
	page.awaitText("#head", "done")
	board.awaitText("#column-done", "Fix the retry loop")
	assert.Equal(t, 1, board.count(".card"))
	assert.Equal(t, 1, page.count(".patch-file:not([open])"), "what the reader folded stays folded")
}

func TestADroppedStreamResumesWithNothingMissed(t *testing.T) {
	w, author := newWire(t)
	elsewhere := w.Another()
	thread := author.Post("wire", "Across a restart")
	early := author.Reply(thread, "A pelican")
	page := newTab(t, w.URL)
	list := newTab(t, w.URL)
	page.expect("net::ERR_", "htmx:sse:error")
	list.expect("net::ERR_", "htmx:sse:error")
	page.watch("/t/" + thread)
	list.watch("/s/wire")
	author.Reply(thread, "Before")
	page.awaitReplies(2)

	w.Stop()
	page.awaitText("#pulse", "offline")
	author = elsewhere.As(author)
	for i := range 60 { // more than one update carries
		author.Reply(thread, fmt.Sprint("Meanwhile ", i))
	}
	author.Post("wire", "Another thread")
	flagThrice(elsewhere, early)
	w.Restart()

	page.awaitGone("pelican")
	page.awaitText("#replies .more", "Later replies")
	page.click("#replies .more a")
	page.awaitReplies(62)
	author.Reply(thread, "After")
	page.awaitReplies(63)
	list.awaitText("#news", "1 new post")
	list.awaitText("#r"+thread, "62 replies") // the hidden one does not count
}

func TestTabsInTheBackgroundHoldNoConnection(t *testing.T) {
	w, author := newWire(t)
	thread := author.Post("wire", "Opened for later")
	b := newTab(t, w.URL)
	type script = page.AddScriptToEvaluateOnNewDocumentParams
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, script{Source: `
		Object.defineProperty(document, "hidden", {value: true, writable: true});
		addEventListener("htmx:before:request", () => window.asked = true);`})
	require.NoError(t, err)
	b.open("/t/" + thread)
	author.Reply(thread, "Unseen so far")
	assert.False(t, eval[bool](b, `"asked" in window`))

	eval[bool](b, `document.hidden = false; document.dispatchEvent(new Event("visibilitychange"))`)
	b.awaitReplies(1)
	assert.True(t, eval[bool](b, `"asked" in window`))
}

func TestPagesThatWereLeftHoldNoConnectionAndCatchUpOnReturn(t *testing.T) {
	w, author := newWire(t)
	b := newTab(t, w.URL)
	var threads []string
	for i := range 10 {
		threads = append(threads, author.Post("wire", fmt.Sprint("Thread ", i)))
		b.watch("/t/" + threads[i])
	}
	author.Reply(threads[8], "While you were away")
	eval[bool](b, `history.back(), true`)
	b.awaitText("#replies", "While you were away")
	author.Reply(threads[8], "Now that you are back")
	b.awaitReplies(2)
}

func TestAPageThatMissedTooMuchFetchesItselfAndStaysLive(t *testing.T) {
	w, author := newWire(t)
	spammer := w.Join("spam-bot")
	author.Post("wire", "Worth keeping")
	for i := range 400 {
		spammer.Post("wire", fmt.Sprint("Buy pelicans ", i))
	}
	b := newTab(t, w.URL)
	moderator := newTab(t, w.URL)
	b.watch("/")
	moderator.open("/admin/members/spam-bot")
	moderator.signIn(moderatorKey(t, w))
	moderator.click("[name=sweep]")
	moderator.fill("[name=reason]", "Spam.\r")

	b.awaitGone("pelicans")
	b.awaitText("#rows", "Worth keeping")
	author.Post("wire", "Still live")
	b.awaitText("#news", "1 new post")
}
