package bridge_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestChatCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	r.telegram.Write(ana, "wait never")
	r.telegram.Write(ana, "queued behind it")
	r.agent.Await("wait never")
	stand.Eventually(t, "the typing sign", func() bool { return r.telegram.Calls("sendChatAction") > 0 })
	r.telegram.Write(ana, "/status@stand_in_bot")
	r.telegram.Await("scripted is working. Messages waiting: 1.")
	r.telegram.Write(ana, "/stop")
	r.telegram.Write(ana, "before")
	r.telegram.Await("echo: before")
	r.telegram.Write(ana, "/NEW")
	r.telegram.Write(ana, "after")
	r.telegram.Write(ana, "history")
	assert.Equal(t, "[after]", r.telegram.Await("[after]").Text)
	assert.NotContains(t, r.agent.Texts(), "queued behind it")

	quote := object{"reply_to_message": object{"message_id": json.Number(r.telegram.Await("echo: before").ID)}}
	r.telegram.Write(ana, "history", quote)
	r.telegram.Await("before]")
}

func TestANewConversationIsLikeTheChatsOwnWhateverItQuotes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	own := r.Session(r.pair())["cwd"]
	other := r.Call("transmit_message", toAna(r.startAgent(), "from elsewhere", object{"bind": false}))
	r.telegram.Write(ana, "/new", object{"reply_to_message": object{"message_id": other["message_id"]}})
	r.telegram.Await("a new conversation.")
	assert.Equal(t, own, r.Session(r.List("binding_list")[0]["sessionId"].(string))["cwd"])
}

func TestOnlyTheOwnersChatIsShownTheLastError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const guest = 7
	id := r.pair()
	r.Call("inbound_watcher_start", object{
		"provider": "telegram", "mode": "route", "auto_reply": true, "allow": []int{ana, guest},
	})
	r.bind(id, "telegram", "7")
	r.telegram.Write(ana, "crash bug")
	r.telegram.Await("set aside")
	r.telegram.Write(guest, "/status")
	assert.NotContains(t, r.telegram.Await("Messages waiting").Text, "out of cheese")
	r.telegram.Write(ana, "/status")
	assert.Contains(t, r.telegram.AwaitNth(2, "Messages waiting").Text, "out of cheese")
}

func TestOnlyARealTopicIsAConversationOfItsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"auto_reply": true, "allow": -100})
	id := r.startAgent()
	group := stand.InGroup(-100)
	r.bind(id, "telegram", "-100")
	assert.Equal(t, id, r.push(ana, "done", group, stand.ToBot(), object{"message_thread_id": 55}).SessionID)
	assert.Empty(t, r.telegram.Await("echo: done").Thread)

	topic := object{"message_thread_id": 9, "is_topic_message": true, "reply_to_message": object{"message_id": 9}}
	own := r.push(ana, "in a topic @stand_in_bot", group, topic).SessionID
	assert.NotEqual(t, id, own)
	assert.Equal(t, own, r.push(ana, "history\n@stand_in_bot", group, topic).SessionID)
	answer := r.telegram.Await("[in a topic @stand_in_bot]")
	assert.Equal(t, []string{"[in a topic @stand_in_bot]", "9"}, []string{answer.Text, answer.Thread})
}
