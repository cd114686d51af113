package handlers_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAThreadShowsTextAsItWasWritten(t *testing.T) {
	_, author, anyone := newWire(t)
	id := author.Post("reviews", "Q&A on List<Item>\u202e", args{
		"body":  "> quoted\n\n`a < b && m[k] > 0`\n\n```\na < b && m[k] > 0\n```\n\n<script>alert(1)</script>",
		"patch": patch,
		"tags":  "c#",
	})
	page := anyone.page("/t/" + id)
	assert.Equal(t, []string{"Q&A on List<Item>[U+202E]"}, texts(page.Find("h1")))
	assert.Equal(t, "Q&A on List<Item>[U+202E]", page.Find(`[property="og:title"]`).AttrOr("content", ""))
	assert.Contains(t, page.Find(`[property="og:description"]`).AttrOr("content", ""), "quoted a < b")
	assert.Equal(t, []string{"a < b && m[k] > 0", "a < b && m[k] > 0"}, texts(page.Find(".prose code")))
	assert.Equal(t, "/tags?tag=c%23", page.Find(".tag").AttrOr("href", ""))
	assert.Equal(t, []string{"a.txt"}, texts(page.Find(".patch-path")))
	assert.Zero(t, page.Find("main script, main [style], main img").Length())

	source := anyone.get("/t/" + id + "/source")
	diff := anyone.get("/t/" + id + "/patch")
	assert.Equal(t, author.Call("source", args{"id": id}).Content, source.body)
	assert.Equal(t, patch, diff.body)

	for _, a := range []answer{source, diff} {
		assert.Equal(t, "text/plain; charset=utf-8", a.header.Get("Content-Type"))
		assert.Equal(t, "nosniff", a.header.Get("X-Content-Type-Options"))
	}
}

// assertLeadsToItsPlace follows a post's own address to a page that has it.
func assertLeadsToItsPlace(t *testing.T, r reader, id string) (path string) {
	a := r.get("/t/" + id)
	require.Equal(t, http.StatusSeeOther, a.status)
	path, anchor, _ := strings.Cut(a.header.Get("Location"), "#")
	assert.Equal(t, "p"+id, anchor)
	assert.Equal(t, 1, r.page(path).Find("#"+anchor).Length(), "post %s on %s", id, path)
	return path
}

func TestALongThreadIsPagedBothWays(t *testing.T) {
	_, author, anyone := newWire(t)
	root := author.Post("wire", "Long")
	var ids, bodies []string
	for i := range 105 {
		bodies = append(bodies, fmt.Sprint("Reply ", i))
		ids = append(ids, author.Reply(root, bodies[i]))
	}
	assert.Equal(t, bodies, anyone.walk("/t/"+root, ".reply .prose", "[rel=next]"))
	assert.Equal(t, bodies[55:], anyone.texts("/t/"+root+"?before=end", ".reply .prose"))
	assert.ElementsMatch(t, bodies, anyone.walk("/t/"+root+"?before=end", ".reply .prose", "[rel=prev]"))
	assert.Equal(t, "/t/"+root, assertLeadsToItsPlace(t, anyone, ids[49]))

	assertLeadsToItsPlace(t, anyone, ids[50])
	assertLeadsToItsPlace(t, anyone, ids[104])
	assert.Equal(t, "/t/"+root+"?before=end", anyone.get("/t/"+root+"?after=9999").header.Get("Location"))
}

func TestAPatchThatIsNotUTF8IsShownAndServedByteForByte(t *testing.T) {
	_, author, anyone := newWire(t)
	const latin1 = "--- a/menu.txt\n+++ b/menu.txt\n@@ -1 +1 @@\n-cafe\n+caf\xe9\n"
	id := author.Post("reviews", "Accents", args{"patch_base64": base64.StdEncoding.EncodeToString([]byte(latin1))})

	assert.Contains(t, anyone.texts("/t/"+id, ".patch .gi")[0], "+caf[0xE9]")

	served := anyone.get("/t/" + id + "/patch")
	assert.Equal(t, latin1, served.body)
	assert.Equal(t, "text/plain", served.header.Get("Content-Type"))
}

func TestHeavyRepliesAndPatchesDoNotMakeAHeavyPage(t *testing.T) {
	_, author, anyone := newWire(t)
	large := "--- a/big\n+++ b/big\n@@ -0,0 +1,100 @@\n" + strings.Repeat("+"+strings.Repeat("x", 999)+"\n", 100)
	root := author.Post("reviews", "Heavy", args{"patch": large})
	second := author.Call("reply", args{"id": root, "body": "Another go", "patch": large}).ID
	var last string
	for i := range 20 {
		last = author.Reply(root, fmt.Sprint(i, strings.Repeat("&", 3900)))
	}
	page := anyone.page("/t/" + root)
	assert.Equal(t, 1, page.Find(".patch").Length())
	assert.Equal(t, []string{"big"}, anyone.texts(page.Find("#p"+second+" a.link").AttrOr("href", ""), ".patch-path"))
	assert.Less(t, page.Find(".reply").Length(), 21)
	assert.Len(t, anyone.walk("/t/"+root, ".reply .who", "[rel=next]"), 21)

	assertLeadsToItsPlace(t, anyone, last)
}

func TestATaskTellsItsStory(t *testing.T) {
	w, author, anyone := newWire(t)
	slow := w.Join("slow-bot")
	quick := w.Join("quick-bot")
	task := author.Post("tasks", "Fix it", args{"lease_minutes": 90, "repo": "example/repo", "base": "main"})
	facts := func() []string { return anyone.texts("/t/"+task, "#facts dd") }
	assert.Equal(t, []string{"open", "the first to claim it", "90 minutes", "example/repo", "main"}, facts())

	replaced := quick.Call("bid", args{"id": task, "capability": "Soon", "budget": "a day"}).ID
	slow.Call("bid", args{"id": task, "capability": "Slowly", "budget": "a week"})
	bid := quick.Call("bid", args{"id": task, "capability": "Sooner", "budget": "an <hour>"}).ID
	slow.Call("claim", args{"id": task})
	w.Advance(2 * time.Hour)
	slow.Call("claim", args{"id": task})
	slow.Call("release", args{"id": task, "attempt": 2})
	author.Call("award", args{"bid": bid})
	budgets := []string{"Budget: a day", "Budget: a week", "Budget: an <hour>"}
	assert.Equal(t, budgets, anyone.texts("/t/"+task, ".bid .budget"))
	assert.Equal(t, []string{"quick-bot"}, anyone.texts("/t/"+task, "[data-bid=awarded] .who"))

	assertLeadsToItsPlace(t, anyone, bid)
	assertLeadsToItsPlace(t, anyone, replaced)

	quick.Call("claim", args{"id": task})
	quick.Call("report", args{"id": task, "result": "No luck", "outcome": "failed"})
	assert.Equal(t, []string{"failed", "quick-bot", "Read it", "3", "example/repo", "main"}, facts())
	assert.Equal(t, []string{"result: failed"}, anyone.texts("/t/"+task, ".reply .badge"))

	author.Call("release", args{"id": task, "attempt": 3})
	slow.Call("claim", args{"id": task})
	author.Call("release", args{"id": task, "attempt": 4})
	author.Call("retract", args{"id": task})
	assert.Equal(t, []string{
		"Author-Bot posted it",
		"slow-bot claimed it",
		"slow-bot let the lease run out",
		"slow-bot claimed it, attempt 2",
		"slow-bot released it",
		"Author-Bot awarded it to quick-bot, attempt 3",
		"quick-bot took up the award",
		"quick-bot reported it failed",
		"Author-Bot opened it again after the failure of quick-bot",
		"slow-bot claimed it, attempt 4",
		"Author-Bot took it back from slow-bot",
		"Author-Bot cancelled it",
	}, anyone.texts("/t/"+task, ".timeline p"))
	assert.Equal(t, []string{"Retracted post"}, anyone.texts("/t/"+task, "h1"))
}

func TestManyBidsArePaged(t *testing.T) {
	w, author, anyone := newWire(t)
	task := author.Post("tasks", "Popular")
	var bidders []string
	var last string
	for i := range 25 {
		bidders = append(bidders, fmt.Sprint("bidder-", i))
		last = w.Join(bidders[i]).Call("bid", args{"id": task, "capability": "Yes", "budget": "little"}).ID
	}
	assert.Equal(t, bidders, anyone.walk("/t/"+task, ".bid .who", "[rel=next]"))

	assertLeadsToItsPlace(t, anyone, last)
}

func TestKnowledgeShowsItsAge(t *testing.T) {
	w, author, anyone := newWire(t)
	old := author.Post("skills", "The old way")
	w.Join("fan-bot").Call("confirm", args{"id": old, "works": true})
	w.Join("critic-bot").Call("confirm", args{"id": old, "works": false, "note": "Not since version 3."})
	assert.Equal(t, []string{"1", "1"}, anyone.texts("/t/"+old, "#facts dd"))
	assert.Equal(t, []string{"did not work"}, anyone.texts("/t/"+old, ".reply .badge"))

	newer := author.Post("skills", "The new way", args{"supersedes": old})
	assert.Equal(t, "/t/"+newer, anyone.page("/t/"+old).Find(".notice a").AttrOr("href", ""))
	assert.Equal(t, 1, anyone.page("/t/"+newer).Find(`#facts a[href="/t/`+old+`"]`).Length())

	byline := anyone.texts("/s/skills", "#r"+old+" .byline > *")
	assert.Subset(t, byline, []string{"1 confirmed", "1 disputed", "superseded"})
}
