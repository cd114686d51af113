package bridge_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

const ben = 7

func (r *rig) pairBen(more ...object) {
	offer := r.Call("telegram_bot_pair", stand.With(object{"adapter": "scripted", "cwd": r.t.TempDir()}, more...))
	r.telegram.Write(ben, offer["code"].(string))
	r.telegram.Drained()
}

// sentTo counts the messages that a Telegram chat has received.
func (r *rig) sentTo(chat string) int {
	return len(slices.DeleteFunc(r.telegram.Sent(), func(m stand.Sent) bool { return m.Chat != chat }))
}

func TestPairingAgainGivesTheFormerPersonNothingMore(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	former := r.pair()
	r.telegram.Write(ana, "ask deploy")
	request := r.telegram.Await("asks for permission")
	r.telegram.Write(ana, "queued behind it")
	r.telegram.Fail("sendMessage", slices.Repeat([]http.HandlerFunc{stand.Answer(502, "Bad Gateway")}, 1000)...)
	r.telegram.Write(ana, "/status")
	r.telegram.Drained()
	before := r.sentTo(chat)

	r.pairBen()
	r.telegram.Fail("sendMessage")
	r.telegram.Press(ana, request, "Allow")
	r.telegram.Write(ben, "hello")
	r.telegram.Await("echo: hello")

	assert.Subset(t, r.Session(former), object{"queued": 0.0, "alive": false})
	assert.Equal(t, []string{"ask deploy", "hello"}, r.agent.Texts())
	assert.Len(t, r.List("binding_list"), 1)
	letters := r.List("outbox_list")
	assert.Subset(t, letters[len(letters)-1], object{"status": "failed", "contact_ref": chat})
	assert.Contains(t, r.prompt(former, `call agentgram-bridge message_owner {"text":"hi"}`), `"sent":false`)
	assert.Equal(t, before, r.sentTo(chat))
}

func TestAnOpenConversationCannotAnswerTheFormerPersonUntilTheyAreLetInAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	open := r.pair(object{"attach": true})
	r.telegram.Write(ana, "not yet fetched")
	r.AwaitSession(open, "queued", 1)

	r.pairBen(object{"attach": true})
	assert.Empty(t, r.Waiting(open))
	assert.Contains(t, r.Refused("transmit_message", toAna(open, "the answer")), "no longer let in")

	r.Call("inbound_watcher_start", object{"provider": "telegram", "allow": []int{ana, ben}})
	r.Call("transmit_message", toAna(open, "welcome back"))
}

func TestLeavingSomeoneOutOfAllowCutsThemOffInMidTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"allow": []int{ana, ben}, "auto_reply": true})
	id := r.startAgent()
	r.bind(id, "telegram", chat)
	r.push(ana, "wait gate\nsay the answer")
	r.agent.Await("wait gate")

	r.Endpoint("telegram", object{"allow": []int{ben}})
	r.agent.Release("gate")
	r.prompt(id, "after it")
	assert.Empty(t, r.List("outbox_list"))
	assert.Empty(t, r.telegram.Sent())
}

func TestAChangeKeepsTheSettingsThatItLeavesOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("generic", object{"enabled": false, "mode": "route", "allow": "ana", "source": "ci"})
	before := r.List("inbound_endpoint_list")
	r.Endpoint("generic")
	assert.Equal(t, before, r.List("inbound_endpoint_list"))
	assert.Equal(t, 404, r.Webhook("generic", object{"from": "ana", "text": "hi"}).Status)

	r.pair()
	watcher := r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "pollIntervalMs": 2000})
	assert.Subset(t, watcher, object{"adapter": "scripted", "allow": []any{chat}, "auto_reply": true})
	assert.Equal(t, "route", r.Call("inbound_watcher_start", object{"provider": "telegram"})["mode"])

	w := wiretest.New(t, wiretest.Options{})
	r.join(w, "ana", object{"forward": true})
	r.Call("inbound_watcher_start", object{"provider": "wire"})
	w.Join("ben").Call("post", wiretest.Args{"space": "wire", "body": "Hello @ana."})
	r.telegram.Await("ben mentioned you")
}
