package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestAWatcherFillsItsTemplateOnceForEachContact(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := r.agentpush()
	server.Receive(stand.Event("a", 5, "{{count}}"), stand.Event("b", 6, "other"), stand.Event("a", 7, "<two>"))
	started := r.watch(object{"promptTemplate": "{{count}} from {{contact_ref}} on {{source}}: {{messages_json}}"})
	assert.Subset(t, started, object{
		"alias": "default", "source": "whatsapp", "adapter": "scripted", "pollIntervalMs": 1000.0,
		"status": "running", "spawned": 0.0,
	})
	head, events, _ := strings.Cut(r.agent.Await("from a").Text, ": ")
	assert.Equal(t, "2 from a on whatsapp", head)
	assert.JSONEq(t, string(stand.JSON([]object{
		stand.Event("a", 5, "{{count}}"), stand.Event("a", 7, "<two>"),
	})), events)
	r.agent.Await("1 from b")
	assert.Nil(t, server.Since()[0])
}

func TestALateEventWithTheSameTimestampIsNotSkipped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := r.agentpush()
	r.bind("s", "whatsapp", "a")
	server.Receive(stand.Event("a", 1700000000123, "first"))
	id := r.watch(object{"mode": "route"})["watcherId"]
	r.awaitWatcher("cursor", is(1700000000123.0))
	assert.Equal(t, object{"ok": true, "watcherId": id, "status": "stopped"},
		r.Call("inbound_watcher_stop", object{"watcherId": id}))
	assert.Contains(t, r.Refused("inbound_watcher_stop", object{"watcherId": "other"}), `{"ok":false,"error":`)

	server.Receive(stand.Event("a", 1700000000123, "late"))
	r.restart()
	assert.Equal(t, "stopped", r.List("inbound_watcher_list")[0]["status"])
	assert.Subset(t, r.watch(object{"mode": "route"}), object{"watcherId": id, "cursor": 1700000000123.0})
	r.AwaitSession("s", "queued", 2)
	r.stop()
	server.Receive(stand.Event("a", 1700000000124, "after a restart"))
	r.start()
	r.AwaitSession("s", "queued", 3)
	assert.Equal(t, []string{"first", "late", "after a restart"}, r.Waiting("s"))
}

func TestAFailedSpawnLosesNoMessage(t *testing.T) {
	t.Parallel()
	r := newRig(t, withAgent(stand.LoggedOut))
	r.agentpush().Receive(stand.Event("a", 1, "hello"))
	r.watch()
	r.awaitWatcher("spawned", is(1.0))
	id := r.List("agent_list")[0]["sessionId"].(string)
	r.AwaitSession(id, "queued", 0)
	assert.Contains(t, r.Session(id)["last_error"], "not logged in")

	r.config.Adapters["scripted"] = r.agent.Adapter()
	r.restart()
	r.Call("agent_retry", object{"sessionId": id})
	r.agent.Await("new: hello")
}

func (r *rig) pollTelegram() {
	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "allow": []int{ana}})
}

func TestAnUpdateOfferedAgainAfterARestartMakesNoSecondTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bind("s", "telegram", chat)
	update := r.telegram.Update("message", stand.Message(ana, "run the tests"))
	r.telegram.Offer(update)
	r.pollTelegram()
	r.telegram.Drained()

	r.stop()
	offsets := make(chan string, 1)
	r.telegram.Fail("getUpdates", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		offsets <- string(body)
		stand.Answer(200, object{"ok": true, "result": []object{update}})(w, request)
	})
	r.telegram.Write(ana, "next")
	r.start()
	assert.Contains(t, <-offsets, `"offset":901`)
	r.telegram.Drained()
	assert.Equal(t, []string{"run the tests", "next"}, r.Waiting("s"))
}

func TestOneBotHasOnePollerAndAConflictShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bind("s", "telegram", chat)
	assert.Contains(t, r.Refused("inbound_watcher_start", object{"provider": "telegram", "mode": "route"}),
		"allow must list")
	r.pollTelegram()
	r.pollTelegram()
	require.Len(t, r.List("inbound_watcher_list"), 1)

	seen, goOn := context.WithCancel(t.Context())
	conflict := stand.TelegramError(409, "Conflict: terminated by other getUpdates request", nil)
	r.telegram.Fail("getUpdates", conflict, conflict, func(w http.ResponseWriter, request *http.Request) {
		<-seen.Done()
		conflict(w, request)
	})
	r.telegram.Write(666, "a stranger ends the poll that is open")
	r.awaitWatcher("last_error", func(problem any) bool { return strings.Contains(fmt.Sprint(problem), "Conflict") })
	goOn()
	r.telegram.Write(ana, "hello")
	r.telegram.Drained()
	r.awaitWatcher("last_error", is(nil))

	r.Call("telegram_bot_token_set", object{"token": stand.BotToken, "alias": "twin"})
	r.Call("inbound_watcher_start", object{"provider": "telegram", "alias": "twin", "mode": "route", "allow": chat})
	stand.Eventually(t, "the twin to be refused", func() bool {
		return strings.Contains(fmt.Sprint(r.List("inbound_watcher_list")), "already polls")
	})
	mostAtOnce, _ := r.telegram.Polls()
	assert.Equal(t, 1, mostAtOnce)
	assert.Equal(t, []string{"hello"}, r.Waiting("s"))
}

func TestSlackOverASocketGivesEachThreadItsOwnConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Call("credential_set", object{"name": "default", "token": stand.SlackBotToken, "app_token": stand.SlackAppToken})
	r.Call("inbound_watcher_start", object{
		"provider": "slack", "alias": "default", "mode": "route-or-spawn", "adapter": "scripted", "allow": "U1",
		"auto_reply": true, "permissions": "ask",
	})
	r.slack.Push(stand.SlackEvent("C1", "U2", "0.1", "<@UBOT> a stranger"))
	r.slack.Push(stand.SlackEvent("C1", "U1", "1.1", "<@UBOT> first"))
	r.slack.Disconnect()
	r.slack.Push(stand.SlackEvent("C1", "U1", "2.1", "ask deploy\n<@UBOT>"))
	r.slack.Push(stand.SlackEvent("C1", "U1", "1.2", "history", object{"thread_ts": "1.1"}))
	assert.Equal(t, "1.1", r.slack.Await("[&lt;@UBOT&gt; first]").Thread)

	request := r.slack.Await("asks for permission")
	assert.Equal(t, "2.1", request.Thread)
	r.slack.Push(stand.SlackPress("U2", request, "Refuse"))
	r.slack.Push(stand.SlackPress("U1", request, "Allow"))
	assert.Equal(t, "2.1", r.slack.Await("allowed deploy").Thread)
	r.slack.Push(stand.SlackEvent("C1", "U1", "2.2", "<@UBOT> !status", object{"thread_ts": "2.1"}))
	r.slack.Await("Messages waiting: 0")
	assert.Len(t, r.List("agent_list"), 2)
}
