package bridge_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

const editNote = "\n[The sender edited an earlier message. This is its new version]"

// withShortMarkers writes each quotation of the waiting turns as «text».
func withShortMarkers(turns []string) []string {
	quotation := regexp.MustCompile(`(?s)<<<UNTRUSTED [^\n]*\n(.*?)\n<<<END UNTRUSTED \w+>>>`)
	for i, turn := range turns {
		turns[i] = quotation.ReplaceAllString(turn, "«$1»")
	}
	return turns
}

func TestWhateverATelegramMessageCarriesReachesTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram")
	r.bind("s", "telegram", chat)
	link := object{"entities": []object{{"type": "text_link", "offset": 3, "length": 4, "url": "https://example.org"}}}
	place := object{"location": object{"latitude": 1.5, "longitude": -2}}
	edit := func(text string, more ...object) {
		edited := stand.With(stand.Message(ana, text, more...), object{"edit_date": 1})
		r.Webhook("telegram", r.telegram.Update("edited_message", edited))
	}

	r.push(ana, "🙂 this, please", link)
	r.push(ana, "🙂 that", link, object{"forward_origin": object{}})
	r.push(ana, "prod test", object{"entities": []object{{"type": "strikethrough", "offset": 0, "length": 4}}})
	r.push(ana, "do it", stand.ToBot(), object{"quote": object{"text": "option two"}})
	r.push(ana, "", object{"sticker": object{"emoji": "👍", "is_animated": true}})
	r.push(ana, "", place)
	r.push(ana, "", object{"poll": object{"question": "When?"}})
	r.push(ana, "", object{"a_future_kind": []int{1}})
	edit("mended")

	edit("", place)
	r.push(ana, "", object{"pinned_message": stand.Message(ana, "old")})

	assert.Equal(t, []string{
		"🙂 this (https://example.org), please",
		"«🙂 that (https://example.org)»",
		"~~prod~~ test",
		"«option two»\ndo it",
		`[A sticker: "👍"]`,
		"[A location: latitude 1.5, longitude -2]",
		`«poll: {"question":"When?"}»`,
		"«a_future_kind: [1]»",
		"mended" + editNote,
	}, withShortMarkers(r.Waiting("s")))
}

func TestWhateverOtherAppsCarryReachesTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range []string{"slack", "whatsapp", "generic", "agentpush"} {
		r.Endpoint(name)
	}
	r.bind("s", "D1", "U1")
	r.bind("s", "1555", "1555")
	whatsapp := func(kind string, content any) {
		message := object{"id": kind, "from": "1555", "type": kind, kind: content}
		r.Webhook("whatsapp", stand.WhatsAppBody("messages", message))
	}
	slackChange := func(before, after string, more object) {
		message := object{"user": "U1", "ts": "1.1", "text": after, "edited": object{"ts": after}}
		r.Webhook("slack", stand.SlackEvent("D1", "", "2.2", "", object{
			"subtype": "message_changed", "message": stand.With(message, more),
			"previous_message": object{"text": before},
		}))
	}
	table := object{"type": "table", "rows": [][]object{{{"text": "a"}, {"elements": []object{{"text": "b"}}}}}}

	whatsapp("location", object{"latitude": 1})
	whatsapp("contacts", []object{{"name": "Eve"}})
	whatsapp("reaction", object{"emoji": "👍", "message_id": "wamid.1"})
	whatsapp("edit", object{"original_message_id": "a", "message": object{"text": object{"body": "new"}}})
	whatsapp("unsupported", object{"type": "poll_creation"})
	r.Webhook("slack", stand.SlackEvent("D1", "U1", "1.1", "see", object{
		"attachments": []object{{"blocks": []object{table}}, {"from_url": "https://example.org", "text": "a preview"}},
	}))
	slackChange("see", "look", nil)
	slackChange("same", "same", nil)
	slackChange("ours", "our progress", object{"bot_id": "BBOT"})
	r.Webhook("generic", object{"source": "D1", "from": "U1", "files": []object{{"name": "a", "caption": "log"}}})
	r.Webhook("agentpush", object{"channel": "D1", "from": "U1", "location": object{"latitude": 1}})
	r.Post("/inbound", r.Bearer(), object{
		"alias": "default", "source": "D1", "contact_ref": "U1", "text": "two", "messages": []object{{"body": "one"}},
	})

	assert.Equal(t, []string{
		`«location: {"latitude":1}»`,
		`«contacts: [{"name":"Eve"}]»`,
		`[A reaction to a message: "👍"]`,
		"new" + editNote,
		`[WhatsApp did not pass on this message, whose kind is "poll_creation"]`,
		"see\n«| a | b |\n»",
		"look" + editNote,
		"log\n" + `[The file "a" came with no content]`,
		`«location: {"latitude":1}»`,
		"two\n" + `[messages: [{"body":"one"}]]`,
	}, withShortMarkers(r.Waiting("s")))
}

func TestAnEditGoesToTheSessionThatGotTheFirstVersion(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram")
	r.bind("first", "telegram", chat)
	r.push(ana, "deploy to prod", object{"message_id": 5})
	r.bind("second", "telegram", chat)

	edited := stand.Message(ana, "deploy to test", object{"message_id": 5, "edit_date": 1})
	r.Webhook("telegram", r.telegram.Update("edited_message", edited))

	assert.Equal(t, []string{"deploy to prod", "deploy to test" + editNote}, r.Waiting("first"))
	assert.Empty(t, r.Waiting("second"))
}

func TestTheSenderHearsOfWhatCouldNotBeReceived(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": 99})
	r.Endpoint("whatsapp", object{"auto_reply": true})
	r.Endpoint("telegram", object{"auto_reply": true})
	id := r.startAgent()
	r.bind(id, "1555", "1555")
	r.bind(id, "telegram", chat)

	poll := object{"id": "a", "type": "unsupported", "unsupported": object{"type": "poll"}}
	r.Webhook("whatsapp", stand.WhatsAppBody("messages",
		stand.With(poll, object{"from": "1666"}), stand.With(poll, object{"from": "1555"})))
	assert.Equal(t, "1555", r.whatsapp.Await("did not reach the agent").Chat)

	r.push(ana, "", object{"document": object{"file_id": "f", "file_name": "big.bin", "file_size": 1 << 30}})
	r.telegram.Await("The file big.bin could not be received: it is larger than the limit of 50 MB.")
	require.Len(t, r.whatsapp.Sent(), 1, "a stranger gets no answer")
}

func TestAStickerOrAnEditDoesNotRefuseAnOpenRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	r.telegram.Write(ana, "ask deploy")
	request := r.telegram.Await("asks for permission")

	r.telegram.Write(ana, "", object{"sticker": object{"emoji": "👍", "is_animated": true}})
	r.telegram.Offer(r.telegram.Update("edited_message", stand.Message(ana, "a typo less", object{"edit_date": 1})))
	r.telegram.Press(ana, request, "Allow")

	r.telegram.Await("allowed deploy")
	r.agent.Await("A sticker")
	r.agent.Await("a typo less")
}
