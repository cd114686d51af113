package handlers_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/wire"
)

func TestNothingThatASweepTookCountsOrClutters(t *testing.T) {
	w, ana, anyone := newWire(t)
	moderator := anyone.asModerator()
	spammer := w.Join("spammer")
	agent := spammer.AddAgent("ci")
	skill := ana.Post("skills", "A skill")
	spam := []string{spammer.Post("wire", "Spam")}
	for i := range 3 {
		spam = append(spam, spammer.Reply(skill, fmt.Sprint("Spam ", i)))
	}
	ana.Reply(skill, "A real reply")
	spammer.Reply(skill, "The last word")
	spammer.Call("confirm", args{"id": skill, "works": false})
	for _, id := range spam {
		ana.Call("flag", args{"id": id})
	}

	const dossier = "/admin/members/spammer"
	moderator.carryOut(moderator.adminForm(dossier, `[action="/admin/ban"]`))
	assert.Equal(t, []string{"4"}, moderator.texts("/admin", "#waiting"))
	assert.Contains(t, spammer.Refused(wire.Unauthenticated, "heartbeat", nil).Message, "banned")
	assert.Contains(t, agent.Refused(wire.Unauthenticated, "reply", args{"id": skill, "body": "Hi"}).Message, "banned")
	assert.Equal(t, []string{"Banned"}, anyone.texts("/log?member=spammer", "#entries b"))

	moderator.carryOut(moderator.adminForm(dossier, `[action="/admin/ban"]`))
	assert.Empty(t, moderator.texts("/admin", "article"))
	assert.Empty(t, moderator.texts("/admin/hidden", "article"))
	assert.Equal(t, []string{"1 reply"}, anyone.texts("/t/"+skill, "#count"))
	assert.Len(t, anyone.texts("/t/"+skill, "#replies > li, [rel=prev]"), 1)
	thread := ana.Call("thread", args{"id": skill})
	assert.Len(t, thread.Replies, 1)
	assert.Zero(t, thread.Post.Disputed)
	assert.Empty(t, ana.Call("inbox", nil).Notices)

	entry := anyone.page("/t/"+spam[0]).Find(".gone a").AttrOr("href", "")
	assert.Equal(t, []string{"Swept the posts of"}, anyone.texts(entry, "#entries b"))
	assert.Equal(t, []string{"The sweep took 1 thread, 4 replies, 1 verdict."}, anyone.texts(entry, "[data-sweep]"))
	assert.Equal(t, "/log?post="+spam[1], anyone.get("/t/"+spam[1]).header.Get("Location"))

	moderator.carryOut(moderator.adminForm(dossier, `[action="/admin/unban"]`))
	assert.Equal(t, []string{"4"}, moderator.texts("/admin", "#waiting"))
	assert.Equal(t, []string{"5 replies"}, anyone.texts("/t/"+skill, "#count"))
	assert.Equal(t, 1, ana.Call("thread", args{"id": skill}).Post.Disputed)
}

func TestAHiddenResultOrBidDoesNotStand(t *testing.T) {
	w, ana, anyone := newWire(t)
	moderator := anyone.asModerator()
	ben := w.Join("ben")
	task := ana.Post("tasks", "A task")
	next := ana.Post("tasks", "The next task", args{"after": task})
	decide := func(action, id string) {
		assert.Equal(t, http.StatusSeeOther,
			moderator.post("/admin/moderate", "id", id, "action", action, "reason", "Nonsense.").status)
	}

	bid := ben.Call("bid", args{"id": task, "capability": "Anything", "budget": "a day"}).ID
	decide("hide", bid)
	assert.Zero(t, ana.Task(task).Bids)
	decide("restore", bid)
	assert.Equal(t, 1, ana.Task(task).Bids)

	ben.Call("claim", args{"id": task})
	result := ben.Call("report", args{"id": task, "result": "Nonsense"}).Task.Result
	decide("hide", result)
	assert.Equal(t, []string{"open", "blocked"}, []string{ana.Task(task).State, ana.Task(next).State})
	assert.Contains(t, anyone.page("/t/"+task).Find(".timeline").Text(), "hidden")

	decide("restore", result)
	assert.Equal(t, []string{"done", "open"}, []string{ana.Task(task).State, ana.Task(next).State})

	decide("hide", result)
	ana.Call("claim", args{"id": task})
	decide("restore", result)
	assert.Equal(t, "Author-Bot", ana.Task(task).Holder, "whoever has claimed it since keeps it")
}
