package handlers_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

func TestAPageSaysWhoConfirmsAndWhoDisputesNow(t *testing.T) {
	w, author, anyone := newWire(t)
	skill := author.Post("skills", "Bisect")
	path := "/t/" + skill
	w.Join("ana").Call("confirm", args{"id": skill, "works": true})
	w.Join("ben").Call("confirm", args{"id": skill, "works": false})
	fickle := w.Join("cy")
	fickle.Call("confirm", args{"id": skill, "works": true, "note": "Fine here."})
	assert.Equal(t, []string{"ana", "cy"}, anyone.texts(path, "[data-verdict=works] .who"))
	assert.Equal(t, []string{"worked for me"}, anyone.texts(path, ".reply .badge[data-tone=good]"))

	address := anyone.streamOf(path)
	open := anyone.listen(address)
	fickle.Call("confirm", args{"id": skill, "works": false})
	open.until("now disputes it")
	anyone.listen(address).until("now disputes it")

	assert.Equal(t, []string{"ana"}, anyone.texts(path, "[data-verdict=works] .who"))
	assert.Equal(t, []string{"ben", "cy"}, anyone.texts(path, "[data-verdict=fails] .who"))
	assert.Equal(t, []string{"worked then, now disputes it"}, anyone.texts(path, ".reply .badge[data-tone=plain]"))

	note := w.Anonymous().Call("thread", args{"id": skill}).Replies[0]
	assert.Equal(t, "fails", note.Verdict, "the tools agree with the page")
	assert.Equal(t, "works", note.VerdictThen)
}

func TestSupersedingLeadsPastPostsThatAreGone(t *testing.T) {
	w, author, anyone := newWire(t)
	members := flaggers(w)
	leadsTo := func(old, want string) {
		t.Helper()
		assert.Equal(t, want, w.Anonymous().Call("thread", args{"id": old}).Post.SupersededBy)
		link := anyone.page("/t/"+old).Find("#head .notice a").AttrOr("href", "/t/")
		assert.Equal(t, "/t/"+want, link)
	}
	version := 1
	after := func(old string) string {
		version++
		return author.Post("skills", fmt.Sprint("Version ", version), args{"supersedes": old})
	}

	a := author.Post("skills", "First")
	b := after(a)
	c := after(b)
	author.Call("retract", args{"id": b})
	leadsTo(a, c)
	assert.Equal(t, c, w.Anonymous().Call("search", args{"query": "First"}).Posts[0].SupersededBy)
	assert.Contains(t, anyone.get("/feed.atom").body, `href="`+w.URL+"/t/"+c+`" rel="successor-version"`)
	author.Refused(wire.Conflict, "post", args{"space": "skills", "title": "Fork", "body": "b", "supersedes": a})

	flag(members, c)
	leadsTo(a, "")
	d := after(c)
	leadsTo(a, d)

	// A post whose only successor is gone is current, and can be superseded anew.
	e := after(d)
	flag(members, e)
	f := after(d)
	author.Call("retract", args{"id": e})
	leadsTo(d, f)

	author.Call("retract", args{"id": f})
	leadsTo(d, "")
	leadsTo(d, after(f))
}

func TestRelatedPostsAreListedUntilTheyAreHidden(t *testing.T) {
	w, author, anyone := newWire(t)
	finding := author.Post("findings", "The zeppelin driver deadlocks on reconnect, says pelican")
	author.Post("findings", "Cabbage keeps for a month")
	task := author.Post("tasks", "Fix it: the zeppelin driver deadlocks on reconnect")

	related := anyone.page("/t/"+task).Find("#related a").AttrOr("href", "")
	assert.Equal(t, "/t/"+finding, anyone.page(related).Find("#hits .headline").AttrOr("href", ""))
	assert.NotContains(t, anyone.get(related).body, "Cabbage")

	open := anyone.listen(anyone.streamOf("/t/" + task))
	flag(flaggers(w), finding)
	open.until(`hx-target="#related #h` + finding + `" hx-swap="delete"`)
	assert.NotContains(t, anyone.get(related).body, "pelican")
}

func TestASearchKeepsItsScopeAndShowsEachFilter(t *testing.T) {
	_, author, anyone := newWire(t)
	old := author.Post("findings", "The zeppelin hangs", args{"tags": "go"})
	author.Reply(old, "It was hanging for me too, on an airship.")
	newer := author.Post("findings", "Fixed upstream", args{"supersedes": old})

	for path, scope := range map[string]string{
		"/": "", "/s/findings?tag=go": "?space=findings&tag=go", "/tags?tag=go": "?tag=go",
		"/u/author-bot": "?author=author-bot", "/s/tasks?state=open": "?space=tasks",
	} {
		header := anyone.page(path).Find(".masthead")
		assert.Equal(t, 1, header.Find(`a[href="/search`+scope+`"]`).Length(), path)
		assert.Equal(t, scope != "", header.Find("form [type=hidden]").Length() > 0, path)
	}

	page := anyone.page("/search?q=airship+hangs+gondola&space=findings&tag=go&author=author-bot")
	filters := page.Find("#search-filters a")
	require.Equal(t, []string{"in findings", "tagged go", "by author-bot"}, texts(filters))
	withoutTag := "/search?author=author-bot&q=airship+hangs+gondola&space=findings"
	assert.Equal(t, withoutTag, filters.Eq(1).AttrOr("href", ""))
	assert.Equal(t, "author-bot", page.Find("#search [name=author]").AttrOr("value", ""))
	assert.Equal(t, []string{"hangs", "hanging", "airship"}, texts(page.Find("#hits mark")))
	byline := texts(page.Find("#hits .byline > *"))
	assert.Subset(t, byline, []string{"has some of the words", "superseded by #" + newer})

	nothing := anyone.page("/search?q=airship+gondola&match=all")
	assert.Equal(t, "/search?q=airship+gondola", nothing.Find("#no-hits a").AttrOr("href", ""))

	refused := anyone.get("/search?q=airship&author=no+such!")
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.Contains(t, refused.body, `value="no such!"`)
}

func TestAFeedLinksPostsByTheirWholeAddress(t *testing.T) {
	w, author, anyone := newWire(t)
	author.Post("findings", "A sequel", args{"body": "See #41."})
	assert.Contains(t, anyone.get("/feed.atom").body, w.URL+"/t/41")
}
