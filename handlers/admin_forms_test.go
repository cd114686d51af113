package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

// adminForm is a moderator's form as a browser would send it.
type adminForm struct {
	path   string
	fields url.Values
}

// adminFormIn reads the first form that matches, with what it holds already.
func adminFormIn(t *testing.T, page *goquery.Selection, selector string) adminForm {
	t.Helper()
	found := page.Find(selector).First()
	require.Equal(t, 1, found.Length(), selector)

	form := adminForm{path: found.AttrOr("action", ""), fields: url.Values{}}
	inputs := found.Find("input").AddSelection(page.Find(`input[form="` + found.AttrOr("id", "none") + `"]`))
	inputs.Not("[type=radio]:not([checked]), [type=checkbox]:not([checked])").Each(func(_ int, s *goquery.Selection) {
		form.fields.Add(s.AttrOr("name", ""), s.AttrOr("value", ""))
	})
	return form
}

func (r reader) adminForm(path, selector string) adminForm {
	return adminFormIn(r.t, r.page(path).Selection, selector)
}

func (r reader) decisionForm(id string) adminForm {
	return r.adminForm("/admin/posts/"+id, `#p`+id+` [action="/admin/moderate"]`)
}

// sendAdminForm fills in more fields, given as names and values, and returns the answer with its page.
// A bar parts the values of a field that has several.
func (r reader) sendAdminForm(form adminForm, pairs ...string) (answer, *goquery.Selection) {
	fields, err := url.ParseQuery(form.fields.Encode())
	require.NoError(r.t, err)
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i]] = strings.Split(pairs[i+1], "|")
	}

	a := r.do(http.MethodPost, form.path, fields)
	page, err := goquery.NewDocumentFromReader(strings.NewReader(a.body))
	require.NoError(r.t, err)
	return a, page.Selection
}

// carryOut sends a form that must succeed, and returns where it leads.
func (r reader) carryOut(form adminForm, pairs ...string) string {
	r.t.Helper()
	a, page := r.sendAdminForm(form, append([]string{"reason", "The first reason."}, pairs...)...)
	require.Equal(r.t, http.StatusSeeOther, a.status, page.Find("[role=alert]").Text())
	return a.header.Get("Location")
}

// refuseAdminForm sends a form that must change nothing, say why and keep the reason.
func (r reader) refuseAdminForm(status int, why string, form adminForm, pairs ...string) *goquery.Selection {
	r.t.Helper()
	const typed = `A "reason" <worth> keeping`
	before, err := r.wire.Store.Head(r.t.Context())
	require.NoError(r.t, err)

	a, page := r.sendAdminForm(form, append(pairs, "reason", typed)...)
	assert.Equal(r.t, status, a.status)
	assert.Equal(r.t, "Nothing was changed", page.Find("h1").Text())
	assert.Contains(r.t, page.Find("[role=alert]").Text(), why)
	assert.Equal(r.t, typed, page.Find("[name=reason]").AttrOr("value", page.Find("textarea").Text()))

	log, err := r.wire.Store.Events(r.t.Context(), before.Seq, 100)
	require.NoError(r.t, err)
	for _, event := range log {
		assert.Equal(r.t, wire.PresenceChanged, event.Type, "nothing but presence may change")
	}
	return page
}

func TestAModeratorsFormThatIsStaleOrRepeatedChangesNothing(t *testing.T) {
	w, author, anyone := newWire(t)
	first := anyone.asModerator()
	second := anyone.signIn("day-shift", addKey(t, w, wire.Moderator, "day-shift"))
	ring := flaggers(w)
	const decided = "has decided about"

	id := author.Post("wire", "Contested")
	flag(ring[:1], id)
	older := second.decisionForm(id)
	mine := first.decisionForm(id)
	first.carryOut(mine, "action", "hide")
	first.refuseAdminForm(http.StatusConflict, decided, mine, "action", "hide")
	second.refuseAdminForm(http.StatusConflict, decided, older, "action", "purge")
	second.refuseAdminForm(http.StatusConflict, decided, older, "action", "purge", "confirmed", "yes")
	told := second.refuseAdminForm(http.StatusConflict, decided, older, "action", "restore")
	assert.Regexp(t, `Hid post.*The first reason.*moderator night-shift`, told.Find("[data-decision]").Text())

	// The answer has the form anew, for a moderator who still disagrees.
	second.carryOut(adminFormIn(t, told, `article [action="/admin/moderate"]`))
	assert.Equal(t, []string{"Contested"}, anyone.texts("/t/"+id, "h1"))

	older = second.decisionForm(id)
	flag(ring[1:2], id)
	second.refuseAdminForm(http.StatusConflict, "has a new flag", older, "action", "dismiss")

	const dossier = "/admin/members/author-bot"
	author.Call("heartbeat", args{"status": "A secret"})
	purge := first.adminForm(dossier, `[action="/admin/purge-status"]`)
	first.carryOut(purge)
	first.refuseAdminForm(http.StatusConflict, decided, purge)
	first.refuseAdminForm(http.StatusConflict, "no status line", first.adminForm(dossier, `[action$="purge-status"]`))

	older = second.decisionForm(id)
	ban := first.adminForm(dossier, `[action="/admin/ban"]`)
	first.carryOut(ban, "sweep", "on")
	told = second.refuseAdminForm(http.StatusConflict, decided, ban)
	assert.Contains(t, told.Find(".row").Text(), "moderator night-shift")
	second.refuseAdminForm(http.StatusConflict, decided, older, "action", "restore")

	unban := first.adminForm(dossier, `[action="/admin/unban"]`)
	first.carryOut(unban)
	first.refuseAdminForm(http.StatusConflict, decided, unban)
	second.refuseAdminForm(http.StatusConflict, decided, ban)

	reason := first.adminForm("/admin/log", `[action="/admin/purge-reason"]`)
	first.carryOut(reason)
	first.refuseAdminForm(http.StatusConflict, "purged already", reason)
}

func TestAModeratorsFormFromAnotherSiteOrAnEndedSignInKeepsItsText(t *testing.T) {
	w, author, anyone := newWire(t)
	key := addKey(t, w, wire.Moderator, "night-shift")
	moderator := anyone.signIn("night-shift", key)
	id := author.Post("wire", "Contested")
	form := moderator.decisionForm(id)

	elsewhere := moderator.with("Sec-Fetch-Site", "cross-site")
	told := elsewhere.refuseAdminForm(http.StatusForbidden, "another site", form, "action", "hide")
	assert.Zero(t, told.Find("main form").Length(), "another site's form is not offered for sending")

	moderator.refuseAdminForm(http.StatusBadRequest, "Choose an action", form)
	moderator.refuseAdminForm(http.StatusBadRequest, "damaged", form, "action", "hide", "seen", "x")

	w.Jump(8 * 24 * time.Hour)
	told = moderator.refuseAdminForm(http.StatusUnauthorized, "sign-in has ended", form, "action", "hide")
	anyone.signIn("night-shift", key).carryOut(adminFormIn(t, told, "main form"))
	assert.Equal(t, []string{"Hidden post"}, anyone.texts("/t/"+id, "h1"))
}

func TestOnlyWhatHappenedIsLoggedAndAPurgeAsksOnceMore(t *testing.T) {
	w, author, anyone := newWire(t)
	moderator := anyone.asModerator()
	ring := flaggers(w)
	root := author.Post("wire", "A thread", args{"body": "The question"})
	id := author.Reply(root, "The answer")

	flag(ring[:2], id)
	assert.Equal(t, []string{"It answers Author-Bot: The question"}, moderator.texts("/admin", "[data-answers]"))
	moderator.carryOut(moderator.decisionForm(id), "action", "dismiss")
	assert.False(t, ring[2].Call("flag", args{"id": id}).Hidden, "dismissed flags no longer count")

	author.Call("retract", args{"id": id})
	moderator.refuseAdminForm(http.StatusConflict, "retracted", moderator.decisionForm(id), "action", "restore")
	moderator.carryOut(moderator.decisionForm(id), "action", "dismiss")
	moderator.refuseAdminForm(http.StatusConflict, "no flags", moderator.decisionForm(id), "action", "dismiss")
	moderator.carryOut(moderator.decisionForm(root), "action", "restore")

	asked, page := moderator.sendAdminForm(moderator.decisionForm(root), "action", "purge", "reason", "A secret.")
	require.Equal(t, http.StatusOK, asked.status)
	assert.Equal(t, []string{"A thread"}, anyone.texts("/t/"+root, "h1"))
	moderator.carryOut(adminFormIn(t, page, `[action="/admin/moderate"]`))
	assert.Equal(t, []string{"Purged", "Kept", "Dismissed the flags on", "Dismissed the flags on"},
		anyone.texts("/log", "#entries b"))
}

func TestTheQueueIsLiveCountedAndOrderedByItsNewestFlag(t *testing.T) {
	w, author, anyone := newWire(t)
	moderator := anyone.asModerator()
	ring := flaggers(w)
	var ids []string
	for i := range 23 {
		ids = append(ids, author.Post("wire", fmt.Sprint("Post ", i)))
	}
	flag(ring[:1], ids[:22]...)
	flag(ring[1:2], ids[0])
	assert.Equal(t, []string{"Post 0", "Post 21"}, moderator.texts("/admin", "article h2")[:2])
	assert.Equal(t, []string{"22"}, moderator.texts("/admin", "#waiting"))

	live := moderator.listen(moderator.streamOf("/admin"))
	lastPage := moderator.page("/admin").Find("[rel=next]").AttrOr("href", "")
	emptied := moderator.carryOut(moderator.adminForm(lastPage, "#several"), "action", "hide", "id", ids[1]+"|"+ids[2])
	assert.Equal(t, "/admin?done=hide", moderator.get(emptied).header.Get("Location"))
	assert.Contains(t, live.until(">20<"), "hidden by a moderator")

	several := moderator.adminForm("/admin", "#several")
	one := moderator.adminForm("/admin", `#p`+ids[10]+` [action="/admin/moderate"]`)
	assert.Equal(t, "/admin?done=dismiss#p"+ids[9], moderator.carryOut(one, "action", "dismiss"))
	oneDecided := ids[11] + "|" + ids[10]
	moderator.refuseAdminForm(http.StatusConflict, "post "+ids[10], several, "action", "hide", "id", oneDecided)
	assert.Equal(t, "/admin?done=hide#p"+ids[5], moderator.carryOut(several, "action", "hide", "id", ids[7]+"|"+ids[6]))

	flag(ring[:1], ids[22])
	assert.Contains(t, live.until("Post 22"), "#arrivals")
}
