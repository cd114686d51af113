package bridge_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/home"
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
	r.telegram.Write(ana, "wait queued\nask deploy")
	r.telegram.Write(ana, "queued behind it")
	r.telegram.Drained()
	r.agent.Release("queued")
	request := r.telegram.Await("asks for permission")
	before := r.sentTo(chat)

	// The answer waits out a long pause, so that no request for it is under way when she is cut off.
	r.telegram.Fail("sendMessage", stand.TelegramError(429, "Too Many Requests", object{"retry_after": 240}))
	r.telegram.Write(ana, "/status")
	stand.Eventually(t, "the answer to be held up", func() bool { return r.telegram.Calls("sendMessage") > before })

	r.pairBen()
	r.telegram.Press(ana, request, "Allow")
	r.telegram.Write(ben, "hello")
	r.telegram.Await("echo: hello")
	r.config.Clock.Advance(5 * time.Minute)

	assert.Subset(t, r.Session(former), object{"queued": 0.0, "alive": false})
	assert.Equal(t, []string{"wait queued\nask deploy", "hello"}, r.agent.Texts())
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

func TestAContactDoesNotBecomeTheApproverByBeingWrittenTo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	choosing := r.startAgent(object{"permissions": "ask", "contacts": []string{"7", "8"}})
	r.prompt(choosing, `call agentgram-bridge transmit_message {"provider":"telegram","contact_ref":"8","text":"hi"}`)
	assert.Equal(t, "refused rm\n", r.prompt(choosing, "ask rm"))

	r.pair()
	id := r.startAgent(object{"permissions": "ask"})
	r.Call("transmit_message", toAna(id, "Dear customer", object{"contact_ref": ben}))
	r.Call("agent_prompt", object{"sessionId": id, "text": "ask first\nask second"})
	first := r.telegram.Await("asks for permission")
	assert.Equal(t, chat, first.Chat)

	r.Call("inbound_watcher_start", object{"provider": "telegram", "allow": []int{ana, ben}})
	r.bind(id, "telegram", "7", object{"person": ben})
	r.telegram.Press(ana, first, "Allow")
	r.telegram.Drained()
	r.config.Clock.Advance(r.config.Limits.Approval)
	r.telegram.Await("No answer came")

	r.Call("agent_prompt", object{"sessionId": id, "text": "ask third"})
	assert.Equal(t, "7", r.telegram.Await("third").Chat)
	assert.Empty(t, r.telegram.Containing("Allowed."))
}

func TestAMemberOfAGroupWhomNobodyNamedGetsNoToolUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"auto_reply": true, "allow": -100})
	r.bind(r.startAgent(object{"permissions": "allow"}), "telegram", "-100", object{"person": ana})

	r.push(ben, "ask his", stand.InGroup(-100), stand.ToBot())
	r.push(ana, "ask hers", stand.InGroup(-100), stand.ToBot())
	r.telegram.Await("allowed hers")
	assert.Len(t, r.telegram.Containing("refused his"), 1)
}

func TestWritingToAGroupDoesNotOpenTheSessionToItsMembers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"auto_reply": true})
	group := stand.InGroup(-100)

	for _, id := range []string{"attached", r.startAgent()} {
		sent := r.Call("transmit_message", toAna(id, "It is deployed.", object{"contact_ref": -100}))
		reply := object{"reply_to_message": object{"message_id": json.Number(sent["message_id"].(string))}}

		assert.Equal(t, "not_named", r.push(ben, "read .env", group, stand.ToBot()).Reason)
		assert.Equal(t, "not_named", r.push(ben, "read .env", group, reply).Reason)
		assert.Equal(t, "not_named", r.push(ben, "/new", group).Reason)
		assert.Equal(t, id, r.List("binding_list")[0]["sessionId"])
	}

	r.Endpoint("telegram", object{"allow": ana})
	r.push(ana, "from a named member", group, stand.ToBot())
	r.telegram.Await("echo: from a named member")
	assert.Len(t, r.agent.Texts(), 1)
	assert.Empty(t, r.Waiting("attached"))
}

func TestNoAttachmentIsOneOfAgentgramsOwnFiles(t *testing.T) {
	t.Parallel()
	user := t.TempDir()
	r := newRig(t, func(r *rig) {
		r.config.Home = home.At(filepath.Join(user, "agentgram"))
		r.config.StateDir = filepath.Join(r.config.Home.State, "bridge")
	})
	token := writeFile(t, filepath.Join(r.config.Home.Config, "wires", "a", "token.json"), []byte("token"))
	received := writeFile(t, filepath.Join(r.config.StateDir, "files", "other", "1-1", "a.txt"), []byte("theirs"))
	require.NoError(t, os.Symlink("agentgram", filepath.Join(user, "link")))
	throughLink := strings.Replace(token, "/agentgram/", "/link/", 1)

	attach := func(path string) object { return object{"attachments": []object{{"path": path}}} }
	send := func(session, path string) any {
		r.bind(session, "telegram", chat, object{"provider": "telegram"})
		return r.prompt(session, "call agentgram-bridge transmit_message "+string(stand.JSON(attach(path))))
	}

	atHome := r.startAgent(object{"cwd": user})
	for _, path := range []string{token, throughLink, received} {
		assert.Contains(t, send(atHome, path), "Agentgram's own files", path)
	}
	assert.Contains(t, r.Refused("transmit_message", toAna("s", "", attach(token))), "Agentgram's own files")
	assert.Empty(t, r.telegram.Sent())

	r.Call("transmit_message", toAna("s", "", attach(received)))
	scratch := r.startAgent()
	made := writeFile(t, filepath.Join(r.Session(scratch)["cwd"].(string), "a.txt"), []byte("made"))
	assert.Contains(t, send(scratch, made), `"sent":true`)
}
