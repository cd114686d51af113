package bridge_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestEachDialectRoutesOnceAndRefusesWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, d := range []struct {
		name, source, contact string
		body, ignored         object
	}{
		{
			"agentpush", "sms", "+1", object{"channel": "sms", "from": "+1", "text": "hi", "messageId": "m1"},
			object{"channel": "sms", "from": "+1", "text": ""},
		},
		{
			"telegram", "telegram", chat, object{"update_id": 1, "message": stand.Message(ana, "hi")},
			object{
				"update_id": 2,
				"message":   stand.Message(ana, "hi", object{"from": object{"id": 1, "is_bot": true}}),
			},
		},
		{
			"whatsapp", "1555", "1555", stand.WhatsAppBody("messages", stand.WhatsAppText("w1", "1555", "hi")),
			stand.WhatsAppBody("statuses", object{"id": "w0", "status": "read"}),
		},
		{
			"slack", "D1", "U1", stand.SlackEvent("D1", "U1", "1.1", "hi"),
			stand.SlackEvent("D1", "U1", "1.2", "hi", object{"bot_id": "B1"}),
		},
		{
			"generic", "ci", "ana",
			object{"source": "ci", "sender": "ana", "text": 5, "body": "hi", "message_id": "g1"},
			object{"source": "ci", "from": "ana"},
		},
		{
			"native", "app", "ana", object{"source": "app", "contact_ref": "ana", "text": "hi", "id": "n1"},
			object{"source": "app", "contact_ref": "ana", "text": " "},
		},
	} {
		r.Endpoint(d.name)
		r.bind(d.name, d.source, d.contact)
		path := "/inbound/" + d.name
		good := stand.Signed(d.name, d.body, time.Now())
		wrong := good.Clone()
		for name := range wrong {
			wrong.Set(name, wrong.Get(name)+"0")
		}
		for _, header := range []http.Header{{}, wrong, r.Bearer()} {
			got := r.Post(path, header, d.body)
			assert.Equal(t, []any{401, "bad_signature", true}, []any{got.Status, got.Error, got.Reason != ""}, d.name)
		}
		for _, body := range []string{"", "{", "[]", "null", `{"a":1}x`, strings.Repeat(`{"a":`, 20000)} {
			got := r.Webhook(d.name, []byte(body))
			assert.Equal(t, []any{400, "invalid_json"}, []any{got.Status, got.Error}, "%s: %.10s", d.name, body)
		}
		assert.Equal(t, "invalid_mode", r.Post(path+"?mode=sideways", good, d.body).Error, d.name)
		got := r.Webhook(d.name, d.ignored)
		assert.Equal(t, []any{200, "ignored", true}, []any{got.Status, got.Action, got.Reason != ""}, d.name)
		assert.Empty(t, r.Waiting(d.name), d.name)

		assert.JSONEq(t, fmt.Sprintf(`{"action":"routed","sessionId":%q}`, d.name),
			r.Webhook(d.name, append([]byte("\uFEFF"), stand.JSON(d.body)...)).Body)
		assert.JSONEq(t, `{"action":"duplicate"}`, r.Webhook(d.name, d.body).Body)
		assert.Equal(t, []string{"hi"}, r.Waiting(d.name), d.name)
	}
}

func TestEndpointsAreGatedAndBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bind("s", "override", "ana")
	body := object{"from": "ana", "text": "hi"}
	assert.Equal(t, "unknown_inbound_endpoint", r.Webhook("generic", body).Error)
	r.Endpoint("generic", object{"enabled": false})
	assert.Equal(t, 404, r.Webhook("generic", body).Status)
	r.Endpoint("generic", object{"enabled": true})
	assert.Equal(t, "missing_source", r.Webhook("generic", body).Error)
	assert.Equal(t, "missing_contact_ref", r.Webhook("generic", object{"source": "ci", "text": "hi"}).Error)

	r.Endpoint("generic", object{"secret": "", "source": "override"})
	assert.Equal(t, 401, r.Webhook("generic", body).Status)
	for _, path := range []string{"/inbound", "/inbound/generic"} {
		got := r.Post(path, r.Bearer(), bytes.Repeat([]byte(" "), 4<<20+1))
		assert.Equal(t, []any{413, "payload_too_large"}, []any{got.Status, got.Error})
	}
	assert.Empty(t, r.Waiting("s"))
	assert.Equal(t, "routed", r.Post("/inbound/generic", r.Bearer(), body).Action)
	assert.Equal(t, 401, r.Post("/mcp", http.Header{}, object{}).Status)
}

func TestPlainInboundNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	body := object{"alias": "a", "source": "s", "contact_ref": "c", "text": "t", "messages": []object{}}
	assert.Equal(t, 401, r.Post("/inbound", http.Header{"Authorization": {"Bearer wrong"}}, body).Status)
	for field, want := range map[string]string{
		"alias": "missing_alias", "source": "missing_source", "contact_ref": "missing_contact_ref",
		"text": "missing_text", "mode": "invalid_mode",
	} {
		got := r.Post("/inbound", r.Bearer(), stand.With(body, object{field: 5}))
		assert.Equal(t, []any{400, want}, []any{got.Status, got.Error})
	}
	assert.JSONEq(t, `{"action":"skipped"}`, r.Post("/inbound", r.Bearer(), body).Body)
}

func TestHandshakesEchoTheChallenge(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range []string{"agentpush", "slack"} {
		r.Endpoint(name)
		assert.JSONEq(t, `{"challenge":"abc"}`, r.Webhook(name, object{
			"type": "url_verification", "challenge": "abc",
		}).Body)
	}
	r.Endpoint("whatsapp", object{"verify_token": "ours"})
	for token, want := range map[string]int{"ours": 200, "theirs": 403, "": 403} {
		path := "/inbound/whatsapp?hub.mode=subscribe&hub.challenge=1158&hub.verify_token=" + token
		got, err := r.Send(http.MethodGet, path, http.Header{}, nil)
		require.NoError(t, err)
		assert.Equal(t, []any{want, want == 200}, []any{got.Status, got.Body == "1158"}, token)
	}
	assert.Empty(t, r.List("agent_list"))
}

func TestTelegramKeepsChatsApartAndAnswersEveryUpdate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"source": "ignored"})
	r.bind("s", "telegram", chat)
	r.bind("s", "telegram", "7")
	r.push(ana, "one", object{"message_id": 3})
	r.push(7, "", object{"message_id": 3, "caption": "a caption"})
	for _, kind := range []string{"edited_message", "my_chat_member", "callback_query"} {
		got := r.Webhook("telegram", r.telegram.Update(kind, stand.Message(ana, "no turn")))
		assert.Equal(t, []any{200, "ignored"}, []any{got.Status, got.Action}, kind)
	}
	assert.Equal(t, []string{"one", "a caption"}, r.Waiting("s"))
}

func TestWhatsAppTakesEveryMessageOfALargeBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("whatsapp")
	r.bind("s", "+1 555", "+1 555", object{"provider": "whatsapp"})
	r.bind("s", "US.123", "US.123", object{"provider": "whatsapp"})
	body := stand.WhatsAppBody("messages", stand.WhatsAppText("a", "1555", "one"), object{
		"id": "r", "from": "1555", "type": "reaction",
	})
	second := stand.WhatsAppBody("messages", object{"id": "b", "from_user_id": "US.123", "text": object{"body": "two"}})
	body["entry"] = append(body["entry"].([]object), second["entry"].([]object)...)
	body["padding"] = strings.Repeat("x", 3<<20)
	assert.Equal(t, "routed", r.Webhook("whatsapp", body).Action)
	assert.Equal(t, []string{"one", "two"}, r.Waiting("s"))
}

func TestSlackTakesHumanMessagesAndOnlyFreshOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("slack")
	r.bind("s", "C1", "U1")
	for _, offset := range []time.Duration{-6 * time.Minute, 6 * time.Minute} {
		body := stand.SlackEvent("C1", "U1", "0.1", "replayed")
		assert.Equal(t, "stale_timestamp",
			r.Post("/inbound/slack", stand.Signed("slack", body, time.Now().Add(offset)), body).Reason)
	}
	r.Webhook("slack", stand.SlackEvent("C1", "U1", "1.1", "edited", object{"subtype": "message_changed"}))
	r.Webhook("slack",
		stand.SlackEvent("C1", "U1", "1.1", "<@UBOT> a &lt;b&gt; &amp;lt;", object{"type": "app_mention"}))
	r.Webhook("slack", stand.SlackEvent("C1", "U1", "1.2", "also here", object{
		"subtype": "thread_broadcast", "thread_ts": "1.1",
	}))
	assert.Equal(t, []string{"<@UBOT> a <b> &lt;", "also here"}, r.Waiting("s"))
	assert.Equal(t, "1.1", r.Call("inbound_next", object{"sessionId": "s"})["turns"].([]any)[1].(object)["thread"])
}

func TestSlackIsAnsweredWhileTheTurnRunsAndAMentionCountsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("slack")
	id := r.startAgent()
	r.bind(id, "C1", "U1")
	mention := stand.SlackEvent("C1", "U1", "1.1", "wait gate\n<@UBOT>", object{"type": "app_mention"})
	assert.Equal(t, "routed", r.Webhook("slack", mention).Action)
	r.agent.Await("wait gate")
	retry := stand.Signed("slack", mention, time.Now())
	retry.Set("X-Slack-Retry-Num", "1")
	assert.Equal(t, "duplicate", r.Post("/inbound/slack", retry, mention).Action)
	assert.Equal(t, "duplicate", r.Webhook("slack", stand.SlackEvent("C1", "U1", "1.1", "wait gate\n<@UBOT>")).Action)
	r.agent.Release("gate")
	r.AwaitSession(id, "queued", 0)
	assert.Len(t, r.agent.Texts(), 1)
}
