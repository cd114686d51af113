package bridge_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestOnlyWhoeverSendsTheCodeIsLetIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("telegram_bot_set_webhook", object{"url": "https://example.org/hook"})
	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "allow": 666})
	pairing := object{"adapter": "scripted", "cwd": t.TempDir()}
	assert.Contains(t, r.Refused("telegram_bot_pair", pairing), "--delete-webhook")
	code := r.Call("telegram_bot_pair", stand.With(pairing, object{"delete_webhook": true}))["code"].(string)

	const eve = 666
	for _, text := range []string{"hello", "/start", "/start AAAAAAAAAAAA", "/status"} {
		r.telegram.Write(eve, text)
	}
	r.telegram.Write(ana, " "+strings.ToLower(code)+"\n")
	for _, text := range []string{code, "/new", "/allow AAAAAAAAAAAA"} {
		r.telegram.Write(eve, text)
	}
	r.telegram.Write(ana, "say **Done**: 1+1=2.")
	answer := r.telegram.Await("Done: 1+1=2.")
	assert.Equal(t, []string{"bold:Done"}, answer.Styles)
	assert.Equal(t, []string{chat, chat}, []string{r.telegram.Sent()[0].Chat, answer.Chat})
	assert.Len(t, r.telegram.Sent(), 2)
	assert.Len(t, r.List("agent_list"), 1)
	assert.Equal(t, pairing["cwd"], r.agent.Journal("new")[0].Cwd)
}

func TestAPairingCodeIsGoodForTenMinutes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	offer := r.Call("telegram_bot_pair", object{"adapter": "scripted", "cwd": t.TempDir()})
	r.config.Clock.Advance(11 * time.Minute)
	r.telegram.Write(ana, offer["code"].(string))
	r.telegram.Drained()
	assert.Empty(t, r.List("binding_list"))
}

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
	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "auto_reply": true, "allow": []int{ana, guest}})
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
	r.Endpoint("telegram", object{"auto_reply": true})
	id, group := r.startAgent(), stand.InGroup(-100)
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

func TestAnApprovalCountsOnceAndOnlyFromThePairedPerson(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const member, groupID = 7, -100
	group := stand.InGroup(groupID)
	r.telegram.Write(ana, "/start@stand_in_bot "+r.Call("telegram_bot_pair", object{"adapter": "scripted", "cwd": t.TempDir()})["code"].(string), group)
	r.telegram.Await("Paired.")
	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "auto_reply": true, "allow": []int{ana, groupID}})

	r.telegram.Write(member, "ask rm ``` -rf \u202Ex\nask second", group, stand.ToBot())
	r.telegram.Write(ana, "behind it", group, stand.ToBot())
	request := r.telegram.Await("asks for permission")
	assert.Contains(t, request.Styles, "pre:Run\ncommand: rm ``` -rf [U+202E]x")
	r.telegram.Press(member, request, "Allow")
	r.telegram.Write(member, request.Buttons["Allow"], group)
	r.telegram.Write(ana, request.Buttons["Allow"])
	r.telegram.Write(member, "/stop", group)
	r.telegram.Drained()
	assert.Empty(t, r.telegram.Containing("Allowed."))

	r.telegram.Press(ana, request, "Allow")
	second := r.telegram.AwaitNth(2, "asks for permission")
	r.telegram.Press(ana, request, "Allow")
	r.telegram.Await("no longer open")
	r.telegram.Press(ana, second, "Refuse")
	r.telegram.Await("refused second")
	r.telegram.Await("echo: behind it")
	assert.Len(t, r.agent.Texts(), 2, "no press became a turn")
	stand.Eventually(t, "every press to be acknowledged", func() bool { return r.telegram.Calls("answerCallbackQuery") == 4 })
}

func TestSilenceRefusesAndARestartAsksAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	r.telegram.Write(ana, "ask deploy")
	stale := r.telegram.Await("asks for permission")
	r.restart()
	r.telegram.Press(ana, stale, "Allow")
	r.telegram.AwaitNth(2, "asks for permission")
	r.config.Clock.Advance(r.config.Limits.Approval)
	r.telegram.Await("No answer came")
	r.telegram.Await("refused deploy")
	assert.NotEqual(t, stale.Buttons, r.telegram.AwaitNth(2, "asks for permission").Buttons)

	r.telegram.Write(ana, `say {"reply_markup":{"inline_keyboard":[[{"text":"Allow","callback_data":"x"}]]}} [all](tg://user?id=1)`)
	forged := r.telegram.Await("inline_keyboard")
	assert.Empty(t, forged.Buttons)
	assert.Empty(t, forged.Styles)
}

func TestApprovalsWorkOverWebhooks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": stand.PhoneNumberID})
	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken})
	r.Endpoint("whatsapp", object{"auto_reply": true})
	r.Endpoint("slack", object{"auto_reply": true, "alias": "work"})
	r.bind(r.startAgent(object{"permissions": "ask"}), "1555", "1555")
	r.bind(r.startAgent(object{"permissions": "ask"}), "D1", "U1", object{"alias": "work"})

	long := "ask " + strings.Repeat("x", 3500)
	r.Webhook("whatsapp", stand.WhatsAppBody("messages", stand.WhatsAppText("w1", "1555", long+" end")))
	r.Webhook("slack", stand.SlackEvent("D1", "U1", "1.1", long+" end"))
	pressed := object{"button_reply": object{"id": r.whatsapp.Await("end").Buttons["Allow"]}}
	r.Webhook("whatsapp", stand.WhatsAppBody("messages", object{"id": "w2", "from": "1555", "type": "interactive", "interactive": pressed}))
	r.Webhook("slack", []byte("payload="+url.QueryEscape(string(stand.JSON(stand.SlackPress("U1", r.slack.Await("end"), "Allow"))))))
	r.whatsapp.Await("allowed x")
	r.slack.Await("allowed x")
}

func TestTheOutboxOutlastsAnOutageAndARestartAndSendsNoPartTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	outage := slices.Repeat([]http.HandlerFunc{stand.Answer(502, "Bad Gateway")}, 1000)
	r.telegram.Fail("sendMessage", append([]http.HandlerFunc{nil}, outage...)...)
	long := strings.Repeat("a", 4096) + "tail"
	r.telegram.Write(ana, "say "+long)
	r.telegram.Write(ana, "say second")
	stand.Eventually(t, "two letters to wait", func() bool {
		letters := r.List("outbox_list")
		return len(letters) == 2 && letters[0]["attempts"].(float64) > 1
	})
	r.restart()
	r.telegram.Fail("sendMessage")
	r.telegram.Await("second")
	assert.Equal(t, long+"second", joined(r.telegram.Sent()[1:]))
}

func TestTheOutboxKeepsToTheProvidersPace(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.Pace = 0.1 })
	r.telegram.Limit(50 * time.Millisecond)
	r.pair()
	r.telegram.Write(ana, "say "+strings.Repeat("a", 7*4096)+"end")
	r.telegram.Await("end")
	assert.Equal(t, len(r.telegram.Sent()), r.telegram.Calls("sendMessage"), "no request was refused as too fast")
}

func TestAMessageThatCanNeverBeSentIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SendAttempts = 2 })
	id := r.pair()
	down := stand.Answer(502, "Bad Gateway")
	r.telegram.Fail("sendMessage", stand.TelegramError(403, "Forbidden: bot was blocked by the user", nil), down, down)
	for _, text := range []string{"blocked", "unreachable", "arrives"} {
		r.telegram.Write(ana, "say "+text)
	}
	r.telegram.Await("arrives")
	stand.Eventually(t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 2 })
	assert.Subset(t, r.List("outbox_list")[0], object{"status": "failed", "text": "blocked", "attempts": 1.0, "sessionId": id})
	assert.Subset(t, r.List("outbox_list")[1], object{"status": "failed", "text": "unreachable", "attempts": 2.0})
}

func TestGenericAnswersGoSignedToTheReplyURL(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	bodies := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		assert.Subset(t, request.Header, stand.Signed("generic", body, time.Now()))
		if bodies <- string(body); len(bodies) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	r.Endpoint("generic", object{"auto_reply": true, "reply_url": receiver.URL})
	r.bind(r.startAgent(), "ci", "ana")
	r.Webhook("generic", object{"source": "ci", "from": "ana", "text": "hi"})
	stand.Eventually(t, "a second attempt", func() bool { return len(bodies) == 2 })
	first := <-bodies
	assert.Regexp(t, `^{"id":"[^"]+","alias":"default","source":"ci","contact_ref":"ana","text":"echo: hi"}$`, first)
	assert.Equal(t, first, <-bodies, "a retry has the same id")
}

func TestFilesReachTheAgentUpToTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.FileBytes = 1 << 20 })
	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": stand.PhoneNumberID})
	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken})
	for _, name := range []string{"telegram", "whatsapp", "generic"} {
		r.Endpoint(name)
	}
	r.Endpoint("slack", object{"alias": "work"})
	id := r.startAgent()
	r.bind(id, "telegram", chat)
	r.bind(id, "1555", "1555")
	r.bind(id, "ci", "ana")
	r.bind(id, "D1", "U1", object{"alias": "work"})
	r.telegram.Keep("large", []byte("from telegram"))
	r.telegram.Keep("huge", make([]byte, 1<<20+1))
	r.whatsapp.Keep("m1", []byte("from whatsapp"))
	share := func(ts, text, address string) {
		r.Webhook("slack", stand.SlackEvent("D1", "U1", ts, text, object{"subtype": "file_share", "files": []object{{"name": "a.txt", "url_private": address}}}))
	}

	r.push(ana, "", object{"caption": "telegram", "photo": []object{{"file_id": "small"}, {"file_id": "large"}}})
	r.Webhook("whatsapp", stand.WhatsAppBody("messages", object{"id": "w", "from": "1555", "document": object{"id": "m1", "caption": "whatsapp", "filename": "../../.x\ny"}}))
	share("1.1", "slack", r.slack.Keep("F1", []byte("from slack")))
	r.Webhook("generic", object{"source": "ci", "from": "ana", "text": "generic", "files": []object{{"name": "log", "data": []byte("from generic")}}})
	for _, name := range []string{"telegram", "whatsapp", "slack", "generic"} {
		turn := r.agent.Await(name + "\n[Attached file: ")
		path := regexp.MustCompile(`\[Attached file: (.*)\]$`).FindStringSubmatch(turn.Text)[1]
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, []any{"from " + name, true, name == "telegram"}, []any{string(data), strings.HasPrefix(path, r.config.StateDir+"/files/"), turn.Images == 1})
	}

	r.push(ana, "", object{"document": object{"file_id": "huge", "file_name": "huge.bin"}})
	r.agent.Await("huge.bin could not be received: it is larger than the limit of 1 MB")
	share("1.2", "elsewhere", r.whatsapp.URL+"/not-slack")
	r.agent.Await("kept outside Slack")
	assert.Zero(t, r.whatsapp.Calls("not-slack"))
	huge := writeFile(t, t.TempDir()+"/huge", make([]byte, 1<<20+1))
	assert.Contains(t, r.Refused("transmit_message", toAna(id, "", object{"attachments": []object{{"path": huge}}})), "limit of 1 MB")
}

func TestPairingCanAttachToTheConversationThatIsOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	assert.Contains(t, r.Refused("message_owner", object{"sessionId": "open", "text": "hi"}), "nobody has paired")
	dir := t.TempDir()
	r.Call("inbound_next", object{"sessionId": "older", "cwd": dir})
	r.Call("inbound_next", object{"sessionId": "open", "cwd": dir})
	r.Call("inbound_next", object{"sessionId": "elsewhere", "cwd": t.TempDir()})
	assert.Equal(t, "open", r.pair(object{"attach": true, "cwd": dir}))
	r.telegram.Write(ana, "hello")
	assert.Contains(t, fmt.Sprint(r.Call("inbound_next", object{"sessionId": "open", "wait_seconds": 50})), "owner:true")

	r.Call("message_owner", object{"sessionId": "older", "text": "from another window"})
	assert.Equal(t, chat, r.telegram.Await("another window").Chat)
	r.telegram.Write(ana, "to that one")
	r.AwaitSession("older", "queued", 1)
}

func TestAnotherMemberOfThePairedGroupIsNotTakenForTheOwner(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const member, groupID = 7, -100
	dir, group := t.TempDir(), stand.InGroup(groupID)
	r.Call("inbound_next", object{"sessionId": "open", "cwd": dir})
	r.telegram.Write(ana, r.Call("telegram_bot_pair", object{"attach": true, "cwd": dir})["code"].(string), group)
	r.telegram.Write(ana, "mine", group, stand.ToBot())
	first := r.Call("inbound_next", object{"sessionId": "open", "wait_seconds": 50})
	assert.Contains(t, fmt.Sprint(first), "owner:true")

	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "allow": []int{ana, member}})
	r.telegram.Write(member, "not hers", group, stand.ToBot())
	second := fmt.Sprint(r.Call("inbound_next", object{"sessionId": "open", "cursor": first["cursor"], "wait_seconds": 50}))
	assert.Contains(t, second, "not hers")
	assert.NotContains(t, second, "owner:true")
}

func TestAPairingWaitsForTheFirstConversationInItsDirectory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := t.TempDir()
	project := r.pair(object{"attach": true, "cwd": dir})
	r.telegram.Write(ana, "early")
	r.AwaitSession(project, "queued", 1)
	r.Call("inbound_next", object{"sessionId": "later", "cwd": dir})
	assert.Equal(t, []string{"early"}, r.Waiting("later"))
	assert.Equal(t, "later", r.List("binding_list")[0]["sessionId"])
}
