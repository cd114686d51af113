package bridge_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

func joined(messages []stand.Sent) string {
	var all strings.Builder
	for _, message := range messages {
		all.WriteString(message.Text)
	}
	return all.String()
}

func picture(t *testing.T, width, height int) string {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return writeFile(t, filepath.Join(t.TempDir(), "picture.png"), data.Bytes())
}

func TestLongTextArrivesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	plain := strings.Repeat(strings.Repeat("a", 4095)+"🙂", 2) + strings.Repeat("b", 808)
	for _, markdown := range []string{plain, "**" + plain + "b**"} {
		r := newRig(t)
		r.Call("transmit_message", toAna("s", markdown))
		assert.Len(t, r.telegram.Sent(), 3)
		assert.Equal(t, strings.Trim(markdown, "*"), joined(r.telegram.Sent()))
	}
}

func TestEachPartParsesAloneAndARefusedOneGoesAsPlainText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	prose := strings.Repeat("word ", 780)
	code := strings.Repeat("a := `b`\n\n", 60) + "end"
	text := prose + "\n\n```go\n" + code + "\n```\n\nmy_file (v1.2)!"
	r.Call("transmit_message", toAna("s", text))
	sent := r.telegram.Sent()
	require.Len(t, sent, 2)
	assert.Equal(t, []any{code + "\n\nmy_file (v1.2)!", []string{"pre:" + code}}, []any{sent[1].Text, sent[1].Styles})

	r.telegram.Fail("sendMessage", nil, stand.TelegramError(400, "Bad Request: can't parse entities: at byte 3", nil))
	r.Call("transmit_message", toAna("s", text))
	assert.Equal(t, []any{sent[1].Text, []string(nil)}, []any{r.telegram.Sent()[3].Text, r.telegram.Sent()[3].Styles})
}

func TestTooManyRequestsIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.telegram.Fail("sendMessage", nil, stand.TelegramError(429, "Too Many Requests", object{"retry_after": 1}))
	text := strings.Repeat("x", 5000)
	assert.Equal(t, true, r.callHurried("transmit_message", toAna("s", text))["sent"])
	assert.Equal(t, text, joined(r.telegram.Sent()))
}

func TestAFailedSendSaysWhyAndNeverBinds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agentpush()
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	attach := func(path string) object { return object{"attachments": []object{{"type": "document", "path": path}}} }
	push := object{"provider": nil, "alias": "default"}
	blocked := stand.With(push, object{"contact_ref": "blocked"})
	for want, change := range map[string]object{
		`"error":"unsupported_provider"`:                     {"provider": "native"},
		`"error":"text or attachments required"`:             {"text": " "},
		`"error":"alias required for agentpush provider"`:    {"provider": nil},
		`"error":"telegram_token_not_found_for_alias_other"`: {"alias": "other"},

		`"blocked_reason":"session_expired","suggestion":"Use a template."}`: blocked,

		`"error":"the carrier refused","blocked_reason"`: stand.With(push, object{"contact_ref": "failing"}),
		`"error":"upload_media_failed: `:                 stand.With(push, attach(picture(t, 1, 1))),
		`"error":"failed_to_read_attachment_/no/file: `:  attach("/no/file"),
		`empty or not a file`:                            attach(pipe),
		`holds the bridge's secrets`:                     attach(r.config.RuntimeFile),
		`phone_number_id`:                                {"provider": "whatsapp", "alias": "none"},
	} {
		got := r.Refused("transmit_message", toAna("s", "hi", change))
		assert.Contains(t, got, `{"sent":false,"bound":false,`)
		assert.Contains(t, got, want)
	}
	assert.Contains(t, r.Refused("transmit_message", toAna("", "hi", object{"bind": false})), "sessionId is required")

	r.telegram.Fail("sendMessage",
		nil, stand.TelegramError(403, "Forbidden: bot was blocked by the user", nil),
		stand.Answer(502, "Bad Gateway"))
	got := r.Refused("transmit_message", toAna("s", strings.Repeat("x", 5000)))
	assert.Contains(t, got, `"blocked_reason":"Forbidden: bot was blocked by the user"`)
	assert.Contains(t, got, `"parts_sent":1`)
	assert.Contains(t, r.Refused("transmit_message", toAna("s", "hi")), "telegram_http_502: ")

	assert.Equal(t, false, r.Call("transmit_message", toAna("s", "hi", object{"bind": "false"}))["bound"])
	assert.Empty(t, r.List("binding_list"))
}

func TestAGroupThatHasMovedIsFollowed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.telegram.Fail("sendMessage", stand.TelegramError(400, "Bad Request: group chat was upgraded", object{
		"migrate_to_chat_id": -1001234567890,
	}))
	r.Call("transmit_message", toAna("s", "hi", object{"contact_ref": -5, "source": "-5"}))
	assert.Equal(t, "-1001234567890", r.telegram.Sent()[0].Chat)
	assert.Subset(t, r.List("binding_list")[0], object{
		"source": "telegram", "contactRef": "-1001234567890", "mode": "route-or-spawn", "provider": "telegram",
	})
}

func TestAttachmentsKeepTheTextAndEveryCaption(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	photo := func(caption string) object {
		return object{"type": "photo", "path": picture(t, 8, 8), "caption": caption}
	}
	send := func(text string, attachments ...object) (described []string) {
		before := len(r.telegram.Sent())
		r.Call("transmit_message", toAna("s", text, object{"attachments": attachments}))
		for _, m := range r.telegram.Sent()[before:] {
			described = append(described, fmt.Sprintf("%d %s %.10s", m.Album-before, m.Kind, m.Text))
		}
		return described
	}
	assert.Equal(t, []string{"0 photo look!"}, send("look!", photo("")))
	assert.Equal(t, []string{"0  text", "1 photo first", "1 photo second"},
		send("text", photo("first"), photo("second")))
	assert.Equal(t, []string{"0 photo ", "1  cccccccccc"}, send("", photo(strings.Repeat("c", 1025))))
	assert.Equal(t, []string{"0 photo ", "1 document tall"}, send("", photo(""), object{
		"type": "photo", "path": picture(t, 1, 50), "caption": "tall",
	}))
	assert.Equal(t, append(slices.Repeat([]string{"0 photo "}, 10), "10 photo "),
		send("", slices.Repeat([]object{photo("")}, 11)...))
}

func TestAgentpushUploadsAndThenSends(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := r.agentpush()
	path := picture(t, 2, 2)
	got := r.Call("transmit_message", object{
		"alias": "default", "source": "whatsapp", "contact_ref": "+1555", "sessionId": "s", "text": "**as is**",
		"attachments": []object{{"type": "photo", "path": path, "caption": "chart"}},
	})
	assert.Equal(t, "push0", got["message_id"])
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, []stand.Sent{
		{ID: "push0", Chat: "+1555", Text: "**as is**"},
		{
			Chat: "+1555", Text: "chart", Kind: "image", Name: "picture.png",
			Data: []byte(base64.StdEncoding.EncodeToString(data)),
		},
	}, server.Sent())
}

func TestWhatsAppSendsWithinItsLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("whatsapp")
	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": 99})
	to := func(contact, text string, more ...object) object {
		return stand.With(object{
			"provider": "whatsapp", "alias": "default", "source": "whatsapp", "contact_ref": contact,
			"sessionId": "s", "text": text,
		}, more...)
	}
	r.whatsapp.Fail("messages", stand.WhatsAppError(400, 130429, "too many messages"))
	r.callHurried("transmit_message", to("+1 555", "**Bold**, *slanted*, [a link](https://example.org)"))
	assert.Equal(t, "*Bold*, _slanted_, a link (https://example.org)", r.whatsapp.Sent()[0].Text)
	assert.Equal(t, "routed",
		r.Webhook("whatsapp", stand.WhatsAppBody("messages", stand.WhatsAppText("w1", "1555", "reply"))).Action)

	r.Call("transmit_message", to("US.123", strings.Repeat("**b** ", 1500)))
	assert.Equal(t, 1500, strings.Count(joined(r.whatsapp.Sent()[1:]), "*b*"))
	text := writeFile(t, filepath.Join(t.TempDir(), "a.svg"), []byte("<svg/>"))
	r.Call("transmit_message", to("1555", "", object{
		"attachments": []object{
			{"type": "photo", "path": picture(t, 2, 2), "caption": "one"},
			{"type": "photo", "path": text, "caption": "two"},
		},
	}))
	gif := writeFile(t, filepath.Join(t.TempDir(), "a.gif"), []byte("GIF89a"))
	assert.Contains(t, r.Refused("transmit_message", to("1555", "", object{"attachments": []object{{"path": gif}}})),
		"following types")
	assert.Equal(t, []string{"image", "document"}, []string{r.whatsapp.Await("one").Kind, r.whatsapp.Await("two").Kind})
	assert.Contains(t, r.Refused("transmit_message", to("15550000", "hi")), `"blocked_reason":"outside_24_hour_window"`)

	late := stand.WhatsAppBody("statuses", object{
		"id": "wamid.out0", "status": "failed", "recipient_id": "1555", "errors": []object{{"code": 131047}},
	})
	r.Webhook("whatsapp", late)
	r.Webhook("whatsapp", late)
	assert.Len(t, r.List("outbox_list"), 1)
	assert.Contains(t, r.Session("s")["last_error"], "within 24 hours")
}

func TestSlackSendsWithoutPingingAnyone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "default", "token": stand.SlackBotToken})
	to := func(source, text string, more ...object) object {
		return stand.With(object{
			"provider": "slack", "alias": "default", "source": source, "contact_ref": "U1", "sessionId": "s",
			"text": text,
		}, more...)
	}
	r.slack.Fail("chat.postMessage", stand.SlackBusy)
	r.callHurried("transmit_message",
		to("C1", "<!channel> `<@U2>` [x](!here) **a&b** [ok](https://e.org/?a|b>)", object{"thread": "1.1"}))
	assert.Equal(t, "&lt;!channel&gt; `&lt;@U2&gt;` x (!here) *a&amp;b* <https://e.org/?a%7Cb&gt;|ok>",
		r.slack.Sent()[0].Text)
	assert.Equal(t, "1.1", r.slack.Sent()[0].Thread)

	r.Call("transmit_message", to("C1", strings.Repeat("&", 2000)))
	assert.Equal(t, strings.Repeat("&amp;", 2000), joined(r.slack.Sent()[1:]))
	r.Call("transmit_message", to("", "the chart", object{"attachments": []object{{"path": picture(t, 2, 2)}}}))
	assert.Equal(t, "DU1", r.slack.Await("the chart").Chat)
	assert.Equal(t, "DU1", r.List("binding_list")[2]["source"], "replies come from the inbox that Slack chose")
	assert.Contains(t, r.Refused("transmit_message", to("X9", "hi")), `"blocked_reason":"channel_not_found"`)
}

func TestNoErrorLogOrListShowsASecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair()
	echo := func(w http.ResponseWriter, request *http.Request) { stand.Answer(404, request.URL.Path)(w, request) }
	r.telegram.Fail("sendMessage", stand.Hangup, stand.Hangup, echo, echo)
	var shown string
	for range 3 {
		shown += r.Refused("transmit_message", toAna(id, "hi"))
	}
	r.telegram.Fail("getUpdates", slices.Repeat([]http.HandlerFunc{stand.Hangup, echo}, 50)...)
	r.telegram.Write(ana, "an answer that fails")
	r.awaitWatcher("last_error", func(problem any) bool { return problem != nil })
	stand.Eventually(t, "the answer to fail", func() bool { return r.Session(id)["last_error"] != nil })

	r.Endpoint("slack")
	text, _ := r.Try("mcp_import", object{
		"url": "https://example.org/mcp?key=url-secret", "headers": object{"X-Key": "header-secret"},
	})
	shown += text + fmt.Sprint(r.Call("telegram_bot_token_status", nil), r.Call("credential_set", object{
		"name": "x", "token": "stored-secret",
	}))
	lists := []string{"agent_list", "outbox_list", "inbound_watcher_list", "inbound_endpoint_list", "binding_list"}
	for _, list := range lists {
		shown += fmt.Sprint(r.List(list))
	}
	r.stop()
	shown += r.log.String()
	r.start()
	assert.Contains(t, shown, "/bot[secret]/sendMessage")
	secrets := []string{"FAKE-TOKEN", stand.Secret, "url-secret", "header-secret", "stored-secret", r.Token}
	for _, secret := range secrets {
		assert.NotContains(t, shown, secret)
	}
}
