package bridge_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/provider/slack"
)

// statusLines returns whether all works, and the checks as `bridge status` prints them.
func (r *rig) statusLines() (bool, string) {
	report := r.Call("bridge_status", nil)
	var lines string
	for _, check := range report["checks"].([]any) {
		check := check.(object)
		lines += fmt.Sprintf("%s %s: %s\n", check["result"], check["name"], check["detail"])
	}
	return report["ok"].(bool), lines
}

func (r *rig) awaitHealth(want int) (body string) {
	stand.Eventually(r.t, fmt.Sprint("/healthz to answer ", want), func() bool {
		got, err := r.Send(http.MethodGet, "/healthz", http.Header{}, nil)
		require.NoError(r.t, err)
		body = got.Body
		return got.Status == want
	})
	return body
}

func TestHealthAndStatusFollowThePolling(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	ok, lines := r.statusLines()
	assert.True(t, ok, lines)
	assert.Contains(t, lines, "ok watcher telegram/default: receiving")
	assert.Contains(t, lines, "ok account telegram/default: signed in as @stand_in_bot")
	assert.Contains(t, lines, "/setprivacy")
	assert.Contains(t, lines, "ok agent scripted")
	assert.JSONEq(t, `{"ok":true}`, r.awaitHealth(http.StatusOK))

	const revoked = "222:REVOKED-TOKEN"
	r.Call("telegram_bot_token_set", object{"token": revoked})
	r.telegram.Write(7, "ends the open poll")
	assert.NotContains(t, r.awaitHealth(http.StatusServiceUnavailable), "telegram")
	ok, lines = r.statusLines()
	assert.False(t, ok)
	assert.Contains(t, lines, "FAIL watcher telegram/default: no messages arrive: telegram_error: Unauthorized")
	assert.Contains(t, lines, "FAIL account telegram/default")
	assert.NotContains(t, lines, revoked)

	r.Call("telegram_bot_token_set", object{"token": stand.BotToken})
	r.awaitHealth(http.StatusOK)
}

func TestStatusShowsTheIDsThatAreNotLetIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	for _, sender := range []int64{501, 502, 503, 504, 505, 506, 504} {
		r.telegram.Write(sender, "let me in")
	}
	r.telegram.Write(507, "not for the bot", stand.InGroup(-100))
	r.telegram.Drained()

	ignored := func() (ids []string) {
		ok, lines := r.statusLines()
		assert.True(t, ok, lines)
		assert.NotContains(t, lines, "let me in")
		for line := range strings.Lines(lines) {
			if detail, found := strings.CutPrefix(line, "note ignored telegram/default: "); found {
				ids = append(ids, strings.Fields(detail)[0])
			}
		}
		return ids
	}
	assert.Equal(t, []string{"504", "506", "505", "503", "502"}, ignored())

	r.Call("inbound_watcher_start", object{"provider": "telegram", "allow": []int{ana, 504}})
	assert.Equal(t, []string{"506", "505", "503", "502"}, ignored())
}

func TestASecondPollerShowsBetweenItsConflicts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	conflict := stand.TelegramError(http.StatusConflict, "Conflict: terminated by other getUpdates request", nil)
	r.telegram.Fail("getUpdates", nil, conflict, nil, conflict, nil, conflict)
	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "route", "allow": []string{chat}})
	stand.Eventually(t, "a good poll after the conflicts", func() bool { return r.telegram.Calls("getUpdates") >= 8 })

	r.awaitHealth(http.StatusServiceUnavailable)
	_, lines := r.statusLines()
	assert.Contains(t, lines, "terminated by other getUpdates request")

	r.config.Clock.Advance(time.Minute)
	r.awaitHealth(http.StatusOK)
}

func TestStatusNamesWhatNoPollWouldShow(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	folder := t.TempDir()
	r.bind(r.startAgent(object{"cwd": folder}), "telegram", chat)
	require.NoError(t, os.Remove(folder))

	r.Endpoint("telegram")
	r.telegram.Fail("getWebhookInfo", stand.Answer(http.StatusOK, object{
		"ok": true, "result": object{"pending_update_count": 3, "last_error_message": "Connection refused\x1b[2J"},
	}))
	r.Endpoint("whatsapp")
	r.Call("credential_set", object{"name": "default", "token": "expired-token", "phone_number_id": 99})

	ok, lines := r.statusLines()
	assert.False(t, ok)
	assert.Contains(t, lines, "FAIL account telegram/default: 3 updates wait for the webhook: Connection refused")
	assert.Contains(t, lines, "FAIL account whatsapp/default: nothing can be sent: whatsapp_error 190")
	assert.Contains(t, lines, "FAIL folder: no agent can start there: stat "+folder)
	assert.NotContains(t, lines, "\x1b")
	r.awaitHealth(http.StatusOK)
}

func TestTelegramGetsTheCommandMenu(t *testing.T) {
	t.Parallel()
	want := map[string]string{}
	for _, item := range command.Menu() {
		want[item.Command] = item.Description
	}

	polled := newRig(t)
	polled.pair()
	assert.Equal(t, want, polled.telegram.Menu())

	pushed := newRig(t)
	pushed.Endpoint("telegram", object{"auto_reply": true})
	pushed.Call("telegram_bot_set_webhook", object{"url": "https://example.org/inbound/telegram"})
	assert.Equal(t, want, pushed.telegram.Menu())
}

func TestSlackPairsOnePerson(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	pairing := object{"adapter": "scripted", "cwd": t.TempDir()}
	r.Call("credential_set", object{"name": "default", "token": stand.SlackBotToken, "app_token": "xapp-wrong"})
	assert.Contains(t, r.Refused("slack_app_pair", pairing), "check the app-level token")

	r.Call("credential_set", object{"name": "default", "token": stand.SlackBotToken, "app_token": stand.SlackAppToken})
	code := r.Call("slack_app_pair", pairing)["code"].(string)
	r.slack.Push(stand.SlackEvent("D2", "U2", "1.1", "WRONGCODE123"))
	r.slack.Push(stand.SlackEvent("D1", "U1", "1.2", code))
	assert.Contains(t, r.slack.Await("Paired.").Text, "!help")

	r.slack.Push(stand.SlackEvent("D2", "U2", "1.3", code))
	r.slack.Push(stand.SlackEvent("D1", "U1", "1.4", "hello"))
	r.slack.Await("hello")
	assert.Equal(t, []string{"hello"}, r.agent.Texts())
	assert.False(t, slices.ContainsFunc(r.slack.Sent(), func(m stand.Sent) bool { return m.Chat != "D1" }))
}

func TestSlacksManifestAllowsDirectMessagesAndButtons(t *testing.T) {
	t.Parallel()
	link, err := url.Parse(slack.NewAppLink())
	require.NoError(t, err)

	var manifest struct {
		Features struct {
			Home map[string]bool `json:"app_home"`
		}
		Settings object
	}
	require.NoError(t, json.Unmarshal([]byte(link.Query().Get("manifest_json")), &manifest))
	home := map[string]bool{"messages_tab_enabled": true, "messages_tab_read_only_enabled": false}
	assert.Equal(t, home, manifest.Features.Home)
	assert.Equal(t, true, manifest.Settings["socket_mode_enabled"])
	assert.Equal(t, object{"is_enabled": true}, manifest.Settings["interactivity"])
}
