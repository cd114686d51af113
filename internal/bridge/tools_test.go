package bridge_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/simulate"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/tools"
)

var update = flag.Bool("update", false, "rewrite testdata/tools.json")

func TestToolsMatchTheirSnapshot(t *testing.T) {
	t.Parallel()
	catalog, err := tools.Catalog(t.Context())
	require.NoError(t, err)
	text, err := json.MarshalIndent(catalog, "", " ")
	require.NoError(t, err)
	if *update {
		writeFile(t, "testdata/tools.json", append(text, '\n'))
	}
	want, err := os.ReadFile("testdata/tools.json")
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(text), "run the test with -update if the change is meant")
}

func TestAnEndpointsSecretIsShownOnceAndKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	arguments := object{"slug": "tg", "provider": "telegram", "alias": "default"}
	created := r.Call("inbound_endpoint_create", stand.With(arguments, object{"mode": "route", "source": "x"}))
	assert.Regexp(t, "^[0-9a-f]{64}$", created["secret"])
	want := object{
		"slug": "tg", "provider": "telegram", "alias": "default", "source": "x", "mode": "route", "enabled": true,
		"has_secret": true, "createdTs": created["createdTs"],
	}
	assert.Equal(t, want, r.Call("inbound_endpoint_create", arguments))
	assert.Equal(t, []object{want}, r.List("inbound_endpoint_list"))

	url := "https://example.org/inbound/tg"
	assert.Equal(t, object{"ok": true, "alias": "default", "url": url, "secret_token": created["secret"]},
		r.Call("telegram_bot_set_webhook", object{"url": url}))
	assert.Equal(t, created["secret"], r.telegram.Webhook()["secret_token"])
	r.Call("telegram_bot_set_webhook", object{"url": url, "secret_token": stand.Secret})
	assert.Equal(t, 200,
		r.Post("/inbound/tg", map[string][]string{"X-Telegram-Bot-Api-Secret-Token": {stand.Secret}}, object{}).Status)

	assert.Contains(t, r.Refused("telegram_bot_set_webhook", object{"url": "http://example.org"}),
		`{"ok":false,"alias":"default","telegram_error":"Bad Request: bad webhook`)
	assert.JSONEq(t, `{"ok":false,"alias":"x","error":"telegram_token_not_configured"}`,
		r.Refused("telegram_bot_set_webhook", object{"url": url, "alias": "x"}))
	assert.Contains(t, r.Refused("inbound_endpoint_create", stand.With(arguments, object{"slug": "a/b"})),
		"slug must be")
	assert.Contains(t, r.Refused("inbound_endpoint_create", stand.With(arguments, object{"provider": "irc"})),
		"agentpush, generic, native, slack, telegram, whatsapp")
	assert.Equal(t, object{"deleted": true}, r.Call("inbound_endpoint_delete", object{"slug": "tg"}))
	assert.Equal(t, object{"deleted": false}, r.Call("inbound_endpoint_delete", object{"slug": "tg"}))
}

func TestABotsTokenIsKnownByItsFingerprint(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	known := object{"alias": "work", "fingerprint": "f0b7ed1bf397c644", "last4": "oken"}
	assert.Equal(t, object{"alias": "work", "configured": false},
		r.Call("telegram_bot_token_status", object{"alias": "work"}))
	assert.Equal(t, stand.With(known, object{"ok": true}), r.Call("telegram_bot_token_set", object{
		"alias": "work", "token": "\uFEFF 123456:TEST-token\r\n",
	}))
	assert.Equal(t, stand.With(known, object{"configured": true}),
		r.Call("telegram_bot_token_status", object{"alias": "work"}))
	assert.Contains(t, r.Refused("telegram_bot_token_status", object{"alias": "work", "check": true}), "Unauthorized")
	assert.Contains(t, r.Refused("telegram_bot_token_set", object{"alias": "../x", "token": "1:a"}), "alias must be")
	assert.Contains(t, r.Refused("telegram_bot_token_set", object{"token": "1:a/../b"}), "not a bot's token")
}

func TestAServerIsImportedFromAClientsConfig(t *testing.T) {
	r := newRig(t)
	self, err := os.Executable()
	require.NoError(t, err)
	servers := object{
		"mcpServers": object{
			"push": object{
				"command": self, "args": []string{stand.AgentpushArgument},
				"env": object{"AGENTPUSH_KEY": stand.AgentpushKey},
			},
		},
	}
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	writeFile(t, filepath.Join(user, ".claude.json"), stand.JSON(stand.With(servers, object{
		"projects": object{"/a:b": servers},
	})))
	writeFile(t, filepath.Join(user, ".cursor", "mcp.json"), append([]byte("\uFEFF"), stand.JSON(servers)...))
	writeFile(t, filepath.Join(user, "app", ".vscode", "mcp.json"), stand.JSON(servers))
	for _, id := range []string{
		"claude-code:global:push", "claude-code:project:/a:b:push", "cursor:global:push",
		"workspace:workspace:" + user + "/app:push",
	} {
		text, _ := r.Try("mcp_import", object{"sourceMcpId": id})
		assert.Contains(t, text, `{"id":"`+id+`","alias":"push","addedAt":`)
		assert.NotContains(t, text, stand.AgentpushKey)
	}
	assert.Equal(t, "push0",
		r.Call("transmit_message", object{
			"alias": "push", "source": "sms", "contact_ref": "+1", "text": "hi", "sessionId": "s",
		})["message_id"])
	assert.Regexp(t, `^there is no MCP server "other"`, r.Refused("mcp_import", object{
		"sourceMcpId": "cursor:global:other",
	}))
}

func TestAgentprotosSettingsAreTakenOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := stand.NewAgentpush(t)
	dir := t.TempDir()
	for name, content := range map[string]object{
		"inbound-endpoints.json": {
			"telegram": object{
				"slug": "telegram", "provider": "telegram", "alias": "old", "secret": stand.Secret, "mode": "route",
				"enabled": true, "createdTs": 5,
			},
			"irc": object{"slug": "irc", "provider": "irc", "alias": "old"},
		},
		"transmitter-bindings.json": {
			"old:42:42": object{
				"alias": "old", "source": chat, "contactRef": chat, "sessionId": "s", "mode": "route",
				"provider": "telegram", "lastSeenTs": 7,
			},
		},
		"agentpush-cursors.json":      {"default:whatsapp": 1700000000001},
		"telegram-bot-creds/old.json": {"token": stand.BotToken},
		"imported-mcps.json": {"version": 1, "imports": []object{{
			"id": "cursor:global:push", "alias": "default", "addedAt": "2026-12-01T00:00:00.000Z",
			"snapshot": object{
				"type": "http", "url": server.URL,
				"headers": object{"Authorization": "Bearer " + stand.AgentpushKey},
			},
		}}},
	} {
		writeFile(t, filepath.Join(dir, name), stand.JSON(content))
	}
	assert.Equal(t, object{
		"endpoints": 1.0, "bot_tokens": 1.0, "imports": 1.0, "cursors": 1.0, "bindings": 1.0,
		"skipped": []any{"endpoint irc: unsupported_provider"},
	}, r.Call("agentproto_import", object{"dir": dir}))
	assert.Equal(t, "s", r.push(ana, "hi").SessionID)
	r.Call("transmit_message", toAna("newer", "hi", object{"alias": "old"}))
	r.watch()
	r.awaitWatcher("lastPollAt", func(at any) bool { return at != nil })
	assert.Equal(t, 1700000000001.0, *server.Since()[0])

	assert.Len(t, r.Call("agentproto_import", object{"dir": dir})["skipped"], 6)
	assert.Equal(t, "newer", r.push(ana, "hi").SessionID)
	writeFile(t, filepath.Join(dir, "inbound-endpoints.json"), []byte(`{"torn`))
	assert.Contains(t, r.Refused("agentproto_import", object{"dir": dir}), "inbound-endpoints.json cannot be read")
}

func TestStateIsPrivateAndHasOneUser(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range []string{"bridge.db", "runtime.json"} {
		info, err := os.Stat(filepath.Join(r.config.StateDir, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
	_, err := bridge.Start(r.config)
	assert.ErrorIs(t, err, state.ErrInUse)
	assert.FileExists(t, r.config.RuntimeFile)
}

func TestTheRuntimeFileOfABridgeThatIsGoneIsIgnoredWhoeverHasItsProcessID(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	running, err := remote.Read(r.config.RuntimeFile)
	require.NoError(t, err)
	assert.Equal(t, os.Getpid(), running.PID)

	left := writeFile(t, filepath.Join(t.TempDir(), "runtime.json"), stand.JSON(running))
	_, err = remote.Read(left)
	assert.ErrorIs(t, err, remote.ErrNotRunning)
}

func TestASimulationChecksWhatArrives(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	simulation := simulate.Simulation{
		Alias: "a", Source: "sms", Contact: "+1", Text: " héllo <b>\n", SessionID: "s", Token: "chosen",
	}
	require.NoError(t, simulation.Run(t.Context(), &out))
	assert.Contains(t, out.String(), "Session s received:  héllo <b>\n")
	simulation.Text = " "
	assert.ErrorContains(t, simulation.Run(t.Context(), &out), "should have been 200")
}

func TestABridgeCarriesOnFromAFileOfTheFirstFormat(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("state/testdata/format1.db")
	require.NoError(t, err)
	r := newRig(t, func(r *rig) {
		writeFile(t, filepath.Join(r.config.StateDir, "bridge.db"), content)
		r.config.Limits.Memory = 100 * 365 * 24 * time.Hour
	})
	r.telegram.Await("unsent")
	body := object{"source": "ci", "from": "ana", "text": "new", "id": "g1"}
	assert.Equal(t, "duplicate", r.Webhook("generic", body).Action)
	assert.Equal(t, "open", r.Webhook("generic", stand.With(body, object{"id": "g2"})).SessionID)
	waiting := r.Waiting("open")
	require.Len(t, waiting, 3)
	assert.Equal(t, []string{"waiting", "new"}, []string{waiting[0], waiting[2]})
	assert.Contains(t, waiting[1], "[Attached file: ")

	r.agent.Release("bug")
	r.Call("agent_retry", object{"sessionId": r.List("binding_list")[1]["sessionId"]})
	r.telegram.Await("crash bug")
	assert.Len(t, r.agent.Journal("resume"), 1)
}
