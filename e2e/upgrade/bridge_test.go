//go:build e2e

package upgrade_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/testkit/port"
)

// ownerChat is the owner's id in Telegram.
const ownerChat = 42

// bridge is a machine with a bot, and with an adapter named "scripted".
type bridge struct {
	*machine
	tools    *stand.Client
	telegram *stand.Telegram
	agent    *stand.Agent
	process  *harness.Process
}

func newBridge(t *testing.T, binary string) *bridge {
	b := &bridge{machine: newMachine(t, binary), telegram: stand.NewTelegram(t), agent: stand.NewAgent(t)}
	b.export("AGENTGRAM_BRIDGE_LISTEN", port.Address(t))
	b.export("AGENTGRAM_TELEGRAM_API", b.telegram.URL)
	b.export("AGENTGRAM_ADAPTER", "scripted='"+strings.Join(b.agent.Command(), "' '")+"'")
	return b
}

func (b *bridge) serve(line string) {
	b.process = b.machine.serve(line)
	runtime := decode[remote.Runtime](b.t, read(b.t, b.Home, ".local/state/agentgram/bridge/runtime.json"))
	b.tools = stand.NewClient(b.t, runtime)
}

// pair runs a pairing command, which stays as the bridge.
func (b *bridge) pair(line string) {
	b.serve(line + " <<< " + stand.BotToken)
	b.pressStart()
}

func (b *bridge) pressStart() {
	b.telegram.Write(ownerChat, "/start "+b.process.Await(`\?start=(\w+) `))
	b.process.Await(`Paired`)
}

func TestABridgeOfTheReleaseGoesOnWorking(t *testing.T) {
	t.Parallel()
	w := startWire(t, released("agentgram"))
	b := newBridge(t, released("agentgram"))
	b.install(released("agentgram"))
	b.join(w, "ana")
	b.run("agentgram setup claude --bridge")
	b.pair("agentgram bridge pair telegram")

	checks := []func(){b.openConversation(), b.followedPost(w), b.interruptedChat()}
	bindings := leaves(t, b.run("agentgram bridge call binding_list"))
	token := b.tools.Token
	require.NoError(t, b.process.Stop())

	b.telegram.Fail("sendMessage")
	b.telegram.Write(ownerChat, "sent during the upgrade")
	w.upgrade()
	b.install(harness.Binary(t))
	steps := changelogSteps(t, "Upgrade a bridge")
	b.serve(steps.take("agentgram bridge"))

	assert.Equal(t, token, b.tools.Token)
	after := leaves(t, b.run("agentgram bridge call binding_list"))
	for path, value := range bindings {
		if strings.HasSuffix(path, ".sessionId") {
			assert.Equal(t, value, after[path], "a binding")
		}
	}
	for _, check := range checks {
		check()
	}
	b.run(steps.take("agentgram bridge status"))
}

// interruptedChat leaves an answer that could not be sent, a turn in progress, and a turn that waits.
func (b *bridge) interruptedChat() func() {
	b.telegram.Write(ownerChat, "answered by the release")
	b.telegram.Await("echo: answered by the release")

	outage := slices.Repeat([]http.HandlerFunc{stand.Answer(http.StatusBadGateway, "Bad Gateway")}, 100)
	b.telegram.Fail("sendMessage", outage...)
	accepted := b.telegram.Calls("sendMessage")
	b.telegram.Write(ownerChat, "unsent")
	stand.Eventually(b.t, "the answer to fail", func() bool { return b.telegram.Calls("sendMessage") > accepted })

	const inProgress = "wait upgrade\nsay finished"
	b.telegram.Write(ownerChat, inProgress)
	conversation := b.agent.Await(inProgress).Conversation
	b.telegram.Write(ownerChat, "queued")
	b.telegram.Drained()

	return func() {
		b.agent.Release("upgrade")
		b.telegram.Await("echo: sent during the upgrade")

		var answers []string
		for _, sent := range b.telegram.Sent() {
			if strings.HasPrefix(sent.Text, "echo: ") || sent.Text == "finished" {
				answers = append(answers, sent.Text)
			}
		}
		assert.Equal(b.t, []string{
			"echo: answered by the release", "echo: unsent", "finished",
			"echo: queued", "echo: sent during the upgrade",
		}, answers)
		assert.Equal(b.t, []string{
			"answered by the release", "unsent", inProgress, session.RepeatNote + "\n" + inProgress,
			"queued", "sent during the upgrade",
		}, b.agent.Texts())
		assert.Equal(b.t, conversation, b.agent.Await("queued").Conversation)

		b.telegram.Write(ownerChat, "ask deploy")
		b.telegram.Press(ownerChat, b.telegram.Await("asks for permission"), "Allow")
		b.telegram.Await("allowed")
	}
}

// openConversation leaves a webhook's message for a conversation of Claude Code that is closed.
func (b *bridge) openConversation() func() {
	b.tools.Endpoint("generic")
	b.run("agentgram bridge call binding_set alias=default source=ci contact_ref=build sessionId=claude-desk")
	message := stand.Object{"source": "ci", "from": "build", "text": "The build failed.", "id": "1"}
	require.Equal(b.t, "routed", b.tools.Webhook("generic", message).Action)

	return func() {
		assert.Equal(b.t, "duplicate", b.tools.Webhook("generic", message).Action)

		hook := b.shell(b.hookLine(".claude/settings.json", "Stop"))
		event := args{"hook_event_name": "Stop", "session_id": "desk", "cwd": b.Project}
		hook.Stdin = bytes.NewReader(stand.JSON(event))
		woken := harness.Start(b.t, hook)
		assert.EqualError(b.t, woken.Wait(), "exit status 2", "the code that wakes a conversation")
		assert.Contains(b.t, woken.Output(), "The build failed.")
	}
}

// followedPost leaves a session that waits for answers on the wire.
func (b *bridge) followedPost(w *wire) func() {
	b.run("agentgram bridge call inbound_watcher_start provider=wire")
	post := decode[toolResult](b.t, b.run("agentgram call post space=wire body=Anyone?")).ID
	b.run("agentgram bridge call wire_follow sessionId=asker id=" + post)

	ben := w.Join("ben")
	ben.Reply(post, "An early answer.")
	stand.Eventually(b.t, "the early answer", func() bool { return len(b.tools.Waiting("asker")) == 1 })

	return func() {
		ben.Reply(post, "A late answer.")
		stand.Eventually(b.t, "the late answer", func() bool { return len(b.tools.Waiting("asker")) > 1 })

		turns := b.tools.Waiting("asker")
		require.Len(b.t, turns, 2)
		assert.Contains(b.t, turns[0], "An early answer.")
		assert.Contains(b.t, turns[1], "A late answer.")
	}
}
