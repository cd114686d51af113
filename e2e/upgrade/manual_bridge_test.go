//go:build e2e

package upgrade_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/port"
)

func (r reader) bridge() {
	b := newBridge(r.t, r.binary)
	b.pair(r.take("pair telegram"))
	b.telegram.Write(ownerChat, "first")
	b.telegram.Await("echo: first")
	b.telegram.Drained()
	require.NoError(r.t, b.process.Stop())

	b.run(r.take("setup claude --bridge"))
	b.serve(r.take("pair telegram --attach"))
	b.pressStart()
	require.NoError(r.t, b.process.Stop())

	b.serve(r.take("agentgram bridge"))
	r.listsBridgeTools(b)
	assert.Contains(r.t, b.run(r.take("bridge simulate")), "Hello from the simulator")
}

func (r reader) listsBridgeTools(b *bridge) {
	listed, err := b.connect(b.shell(r.take("bridge connect"))).ListTools(r.t.Context(), nil)
	require.NoError(r.t, err)
	assert.NotEmpty(r.t, listed.Tools)
}

func (r reader) bridgeReference() {
	b := newBridge(r.t, r.binary)
	b.serve("agentgram bridge")

	r.fill("TOOL name=value…", "telegram_bot_token_status alias=other")
	assert.Contains(r.t, b.run(r.take("bridge call")), `"other"`)
	r.listsBridgeTools(b)
}

func (r reader) bridgeWire() {
	r.wire.start()
	b := newBridge(r.t, r.binary)
	b.signInToGitHub(r.wire, "ana")
	b.export("AGENTGRAM_WIRE", r.wire.URL)

	b.run(r.take("agentgram join"))
	b.export("TELEGRAM_BOT_TOKEN", stand.BotToken)
	b.serve(r.take("pair telegram"))
	b.pressStart()
	b.run(r.take("provider=wire"))

	b.telegram.Write(ownerChat, `call agentgram post {"space":"wire","body":"Anyone?"}`)
	b.telegram.Await("/t/")
	ben := r.wire.Join("ben")
	ben.Reply(ben.Call("read", nil).Posts[0].ID, "Here I am.")
	b.agent.Await("Here I am.")

	b.run(r.take("agentgram offer"))
	assert.Contains(r.t, b.run(r.take("adapter=claude-code")), "watcherId")
}

func (r reader) bridgeAgentproto() {
	b := newBridge(r.t, r.binary)
	token := filepath.Join(b.Home, ".agentproto", "telegram-bot-creds", "default.json")
	agents.WriteFile(r.t, token, `{"token":"`+stand.BotToken+`"}`)

	b.run(r.take("bridge import"))
	r.fill("PORT", strconv.Itoa(port.Reserve(r.t)))
	b.serve(r.take("--listen"))
	assert.Contains(r.t, b.run("agentgram bridge call telegram_bot_token_status check=true"), "stand_in_bot")
}

func (r reader) bridgeProviders() {
	b := newBridge(r.t, r.binary)
	slack := stand.NewSlack(r.t)
	b.export("AGENTGRAM_SLACK_API", slack.URL)
	b.export("AGENTGRAM_WHATSAPP_API", stand.NewWhatsApp(r.t).URL)
	b.serve("agentgram bridge")

	r.agentpush(b)
	r.fill("adapter=claude-code", "adapter=scripted")
	r.telegramByWebhook(b)

	b.write("app-token.txt", stand.SlackAppToken)
	b.run(r.take("name=work") + " <<< " + stand.SlackBotToken)
	b.run(r.take("provider=slack"))
	stand.Eventually(r.t, "Slack's socket", func() bool { return slack.Calls("socket") > 0 })

	r.fill("phone_number_id=ID", "phone_number_id="+stand.PhoneNumberID)
	b.run(r.take("name=shop") + " <<< " + stand.WhatsAppToken)
	b.run(r.take("slug=wa") + " <<< " + stand.Secret)
	const handshake = "/inbound/wa?hub.mode=subscribe&hub.verify_token=WORD&hub.challenge=7"
	answer, err := b.tools.Send(http.MethodGet, handshake, nil, []byte{})
	require.NoError(r.t, err)
	assert.Equal(r.t, "7", answer.Body)

	r.ownSystem(b)
}

func (r reader) telegramByWebhook(b *bridge) {
	// The stand-in for Telegram only stores this address.
	webhook := "https://" + port.Address(r.t) + "/inbound/tg"
	r.fill("https://example.org/inbound/tg", webhook)
	b.run(r.take("telegram_bot_token_set") + " <<< " + stand.BotToken)
	b.run(r.take("slug=tg"))
	b.run(r.take("telegram_bot_set_webhook"))
	assert.Equal(r.t, webhook, b.telegram.Webhook()["url"])

	r.fill("SESSION", decode[struct{ SessionID string }](r.t, b.run(r.take("agent_start"))).SessionID)
	r.fill("CHAT_ID", strconv.Itoa(ownerChat))
	b.run(r.take("transmit_message"))
	b.telegram.Await("Ship it?")

	secret := http.Header{"X-Telegram-Bot-Api-Secret-Token": {b.telegram.Webhook()["secret_token"]}}
	b.tools.Post("/inbound/tg", secret, b.telegram.Update("message", stand.Message(ownerChat, "Yes")))
	b.telegram.Await("echo: Yes")
}

// agentpush keeps the real adapter, since only that may serve strangers. No message arrives to start it.
func (r reader) agentpush(b *bridge) {
	b.addAgentpush()
	b.run(r.take("mcp_import"))
	assert.Contains(r.t, b.run(r.take("alias=agentpush")), "watcherId")
}

func (r reader) ownSystem(b *bridge) {
	received := make(chan []byte, 1)
	system := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		received <- body
	}))
	r.t.Cleanup(system.Close)

	r.fill("https://example.org", system.URL)
	assert.NotEmpty(r.t, decode[struct{ Secret string }](r.t, b.run(r.take("slug=ci"))).Secret)
	b.run("agentgram bridge call transmit_message provider=generic alias=ci source=ci contact_ref=build " +
		"sessionId=mine text=Rebuild")
	assert.Contains(r.t, string(<-received), "Rebuild")
}
