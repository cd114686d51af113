package bridge_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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

func TestAMistypedTokenIsExplainedToWhoeverPairs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("telegram_bot_token_set", object{"token": "111:MISTYPED"})

	refusal := r.Refused("telegram_bot_pair", object{"adapter": "scripted", "cwd": t.TempDir()})
	assert.Contains(t, refusal, "Copy all of it from @BotFather, and pair again.")
	assert.NotContains(t, refusal, "telegram_bot_token_set")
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
	assert.Contains(t, fmt.Sprint(r.Call("inbound_next", object{"sessionId": "open", "wait_seconds": 50})),
		"owner:true")

	r.Call("message_owner", object{"sessionId": "older", "text": "from another window"})
	assert.Equal(t, chat, r.telegram.Await("another window").Chat)
	r.telegram.Write(ana, "to that one")
	r.AwaitSession("older", "queued", 1)
}

func TestAnotherMemberOfThePairedGroupIsNotTakenForTheOwner(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const member = 7
	const groupID = -100
	dir := t.TempDir()
	group := stand.InGroup(groupID)
	r.Call("inbound_next", object{"sessionId": "open", "cwd": dir})
	r.telegram.Write(ana, r.Call("telegram_bot_pair", object{"attach": true, "cwd": dir})["code"].(string), group)
	r.telegram.Write(ana, "mine", group, stand.ToBot())
	first := r.Call("inbound_next", object{"sessionId": "open", "wait_seconds": 50})
	assert.Contains(t, fmt.Sprint(first), "owner:true")

	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "allow": []int{ana, member}})
	r.telegram.Write(member, "not hers", group, stand.ToBot())
	second := fmt.Sprint(r.Call("inbound_next", object{
		"sessionId": "open", "cursor": first["cursor"], "wait_seconds": 50,
	}))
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
