package bridge_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestInASlackChannelOnlyAMentionOrTheBotsOwnThreadStartsAnything(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken, "app_token": stand.SlackAppToken})
	r.Call("inbound_watcher_start", object{
		"provider": "slack", "alias": "work", "allow": "U1",
		"mode": "route-or-spawn", "adapter": "scripted", "permissions": "ask", "auto_reply": true,
	})
	write := func(ts, text string, more ...object) { r.slack.Push(stand.SlackEvent("C1", "U1", ts, text, more...)) }

	write("1.1", "<@U2> yes, delete that branch")
	write("1.2", "good morning")
	write("1.3", "!status")
	write("1.4", "in a colleague's thread", object{"thread_ts": "0.1", "parent_user_id": "U2"})
	write("1.5", "&gt; <@UBOT> quoted\nwho wrote that?", object{"type": "app_mention"})
	write("1.6", "among a few", object{"channel_type": "mpim"})
	assert.Empty(t, r.List("agent_list"))
	assert.Empty(t, r.List("outbox_list"))

	write("2.1", "look, <@UBOT>")
	write("2.2", "<@U2> not for the bot", object{"thread_ts": "2.1"})
	write("2.3", "go on", object{"thread_ts": "2.1"})
	r.slack.Await("echo: go on")
	assert.Equal(t, []string{"look, <@UBOT>", "go on"}, r.agent.Texts())

	r.slack.Push(stand.SlackEvent("D1", "U1", "3.1", "in private"))
	r.slack.Await("echo: in private")
}

func TestInATelegramGroupOnlyAMentionOrAReplyIsForTheBot(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"allow": ana})
	sent := r.Call("transmit_message", toAna("s", "Ship it?", object{"contact_ref": -100}))
	reply := object{"reply_to_message": object{"message_id": json.Number(sent["message_id"].(string))}}
	group := stand.InGroup(-100)

	r.telegram.Fail("getMe", stand.Answer(502, "Bad Gateway"))
	assert.Equal(t, 503, r.push(ana, "@stand_in_bot comes again", group).Status)

	for text, more := range map[string]object{
		"good morning":                       {},
		"@colleague yes, delete that branch": reply,
		"/new@other_bot":                     {},
		"/ban him":                           {},
		"write to ana@stand_in_bot.org":      {},
		"@stand_in_bot_two hello":            {},
		"@stand_in_bot passed on":            {"forward_origin": object{"type": "hidden_user"}},
		"to another bot":                     {"reply_to_message": object{"from": object{"id": 5, "is_bot": true}}},
	} {
		assert.Equal(t, "not_for_the_bot", r.push(ana, text, group, more).Reason, text)
	}

	r.push(ana, "yes", group, reply)
	r.push(ana, "ask @Stand_In_Bot.", group)
	r.push(ana, "", group, object{"caption": "@stand_in_bot two pictures", "media_group_id": "a"})
	r.push(ana, "", group, object{"caption": "the second", "media_group_id": "a"})
	assert.Equal(t, []string{"yes", "ask @Stand_In_Bot.", "@stand_in_bot two pictures", "the second"}, r.Waiting("s"))
}

func TestAWhatsAppWebhookForAnotherNumberIsSkipped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": "111"})
	r.Endpoint("whatsapp")
	r.bind("s", "1555", "1555")
	change := func(number, id string) object {
		messages := []object{stand.WhatsAppText(id, "1555", "for "+number)}
		return object{"value": object{"metadata": object{"phone_number_id": number}, "messages": messages}}
	}
	webhook := func(changes ...object) string {
		return r.Webhook("whatsapp", object{"entry": []object{{"changes": changes}}}).Action
	}

	assert.Equal(t, "skipped", webhook(change("222", "a")))
	assert.Equal(t, "routed", webhook(change("222", "b"), change("111", "c")))
	assert.Equal(t, []string{"for 111"}, r.Waiting("s"))
}
