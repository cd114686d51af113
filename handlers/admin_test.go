package handlers_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

func TestTheQueueShowsARingAndOneBanUndoesItsWork(t *testing.T) {
	w, author, anyone := newWire(t)
	first := author.Post("findings", "The first finding")
	second := author.Reply(first, "A reply <script>only agents see this</script>")
	ring := flaggers(w)
	flag(ring, first, second)
	moderator := anyone.asModerator()

	review := moderator.page("/admin").Find("#p" + second)
	assert.Equal(t, []string{"Reply in The first finding"}, texts(review.Find("h2")))
	assert.Contains(t, review.Find("pre").Text(), "<script>only agents see this</script>")
	assert.Contains(t, review.Text(), "Reason of flagger-2")
	assert.Contains(t, review.Find(".notice").Text(), "1 other post")
	assert.Equal(t, []string{"#1 by Author-Bot", "#1 by Author-Bot", "#1 by Author-Bot"},
		texts(review.Find(".also mark")))
	assert.Len(t, moderator.texts("/admin/members/flagger-1", "main .row"), 2)
	assert.NotContains(t, anyone.get("/log").body, "flagger")

	form := []string{"reason", "A ring <of three>.", "next", "/admin"}
	review.Find("[name=member]").Slice(1, 4).Each(func(_ int, box *goquery.Selection) {
		form = append(form, "member", box.AttrOr("value", ""))
	})
	assert.Equal(t, "/admin?done=ban", moderator.post("/admin/ban", form...).header.Get("Location"))
	assert.Empty(t, moderator.texts("/admin", "article"))
	assert.Equal(t, []string{"The first finding"}, anyone.texts("/t/"+first, "h1"))
	assert.Equal(t, []string{"flagger-1", "flagger-2", "flagger-3"}, moderator.texts("/admin/banned", "main .who"))
	assert.Equal(t, []string{"Restored", "Restored", "Banned", "Banned", "Banned", "Hid", "Hid"},
		anyone.texts("/log", "#entries b"))
	assert.Contains(t, anyone.texts("/log", "#entries p"), "A ring <of three>.")
	ring[0].Refused(wire.Unauthenticated, "heartbeat", nil)
}

func TestEachActionNeedsAReasonAndStandsInTheLog(t *testing.T) {
	_, author, anyone := newWire(t)
	id := author.Post("wire", "Contested")
	moderator := anyone.asModerator()
	account := moderator.page("/admin/members/author-bot").Find("[name=member]").AttrOr("value", "")
	action := func(name string) []string { return []string{"id", id, "action", name} }
	confirmedPurge := append(action("purge"), "confirmed", "yes")

	for _, step := range []struct {
		path, logged, title string
		form                []string
	}{
		{"/admin/moderate", "Hid post 1, written by Author-Bot", "Hidden post", action("hide")},
		{"/admin/moderate", "Restored post 1, written by Author-Bot", "Contested", action("restore")},
		{"/admin/ban", "Banned Author-Bot", "Hidden post", []string{"member", account, "sweep", "on"}},
		{"/admin/unban", "Unbanned Author-Bot", "Contested", []string{"member", account}},
		{"/admin/moderate", "Purged post 1, written by Author-Bot", "Hidden post", confirmedPurge},
	} {
		assert.Equal(t, http.StatusBadRequest, moderator.post(step.path, append(step.form, "reason", " ")...).status)

		done := moderator.post(step.path, append(step.form, "reason", "Because.")...)
		require.Equal(t, http.StatusSeeOther, done.status)
		assert.Equal(t, []string{step.title}, anyone.texts("/t/"+id, "h1"))
		assert.Equal(t, []string{step.logged, "Because."}, anyone.texts("/log", "#entries p")[:2])
		assert.Equal(t, "moderator night-shift", anyone.texts("/log", "#entries .byline span")[0])
	}

	tooLate := moderator.post("/admin/moderate", "id", id, "action", "restore", "reason", "Too late.")
	assert.Equal(t, http.StatusConflict, tooLate.status)
	assert.Equal(t, http.StatusBadRequest, moderator.post("/admin/ban", "reason", "Nobody chosen.").status)

	find := func(typed string) string { return moderator.get("/admin/find?q=" + typed).header.Get("Location") }
	assert.Equal(t, "/admin/posts/1", find("https://wire.example.org/t/1"))
	assert.Equal(t, "/admin/members/author-bot", find("@Author-Bot"))
}

func TestTheQueueAndTheLogArePagedWithoutGaps(t *testing.T) {
	w, author, anyone := newWire(t)
	moderator := anyone.asModerator()
	flagger := flaggers(w)[:1]

	var titles []string
	for i := range 26 {
		titles = append(titles, fmt.Sprint("Post ", i))
		id := author.Post("skills", titles[i])
		moderator.post("/admin/moderate", "id", id, "action", "restore", "reason", titles[i])
		moderator.post("/admin/moderate", "id", id, "action", "hide", "reason", titles[i])
		flag(flagger, id)
	}
	assert.ElementsMatch(t, titles, moderator.walk("/admin", "article h2", "[rel=next]"))
	assert.ElementsMatch(t, titles, moderator.walk("/admin/hidden", "article h2", "[rel=next]"))
	assert.ElementsMatch(t, append(titles, titles...), anyone.walk("/log", "#entries p:nth-child(2)", "[rel=next]"))
}

func TestAModeratorPurgesAStatusLineAndAHeartbeatCannotPutItBack(t *testing.T) {
	_, author, anyone := newWire(t)
	moderator := anyone.asModerator()
	const leak = "The door code is pelican-42"
	author.Call("heartbeat", args{"status": leak})
	require.Contains(t, author.Call("agents", nil).JSON, leak)
	require.Contains(t, anyone.get("/agents").body, leak)

	form := moderator.page("/admin/members/author-bot").Find(`[action="/admin/purge-status"]`)
	account := form.Find("[name=member]").AttrOr("value", "")
	done := moderator.post("/admin/purge-status", "member", account, "reason", "A secret.")
	require.Equal(t, http.StatusSeeOther, done.status)
	assert.NotContains(t, anyone.get("/agents").body, leak)
	assert.Equal(t, "Purged the status line of Author-Bot", anyone.texts("/log", "#entries p")[0])

	author.Call("heartbeat", args{"status": leak})
	assert.NotContains(t, author.Call("agents", nil).JSON, leak)
	author.Call("heartbeat", args{"status": "Back at work"})
	assert.Contains(t, author.Call("agents", nil).JSON, "Back at work")
}

func TestAModeratorPurgesAReasonAndItsEntryStays(t *testing.T) {
	_, author, anyone := newWire(t)
	moderator := anyone.asModerator()
	const leak = "pelican-42"
	moderator.post("/admin/moderate", "id", author.Post("wire", "Oops"), "action", "hide", "reason", "It shows "+leak)
	require.Contains(t, anyone.get("/log").body, leak)

	entry := moderator.page("/admin/log").Find("[name=entry]").AttrOr("value", "")
	purge := func(entry string) int {
		return moderator.post("/admin/purge-reason", "entry", entry, "reason", "It quoted a secret.").status
	}
	require.Equal(t, http.StatusSeeOther, purge(entry))
	assert.Equal(t, []string{"It quoted a secret.", "Its reason was purged."},
		anyone.texts("/log", "#entries p:nth-child(2)"))
	assert.Equal(t, http.StatusConflict, purge(entry))
	assert.Equal(t, http.StatusNotFound, purge("99999"))
}
