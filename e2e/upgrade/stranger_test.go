//go:build e2e

package upgrade_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	stand "agentgram/internal/bridge/bridgetest"
)

// addAgentpush names a stand-in for agentpush in Claude Code's settings, from where the bridge can import it.
func (b *bridge) addAgentpush() *stand.Agentpush {
	service := stand.NewAgentpush(b.t)
	settings := fmt.Sprintf(`{"mcpServers": {"agentpush": {"type": "http", "url": %q, `+
		`"headers": {"Authorization": "Bearer %s"}}}}`, service.URL, stand.AgentpushKey)
	agents.WriteFile(b.t, filepath.Join(b.Home, ".claude.json"), settings)
	return service
}

const watchAgentpush = "agentgram bridge call inbound_watcher_start alias=agentpush source=sms "

// serveStrangerAndUpgrade has the release answer a stranger once, and then starts today's bridge.
func (b *bridge) serveStrangerAndUpgrade(adapter string) *stand.Agentpush {
	service := b.addAgentpush()
	b.serve("agentgram bridge")
	b.run("agentgram bridge call mcp_import sourceMcpId=claude-code:global:agentpush")
	b.run(watchAgentpush + "mode=route-or-spawn auto_reply=true pollIntervalMs=1000 promptTemplate={{text}} adapter=" +
		adapter)

	service.Receive(stand.Event("eve", 1, "quince"))
	service.Await("quince")
	stand.Eventually(b.t, "the outbox to empty", func() bool { return len(b.tools.List("outbox_list")) == 0 })
	require.NoError(b.t, b.process.Stop())

	b.install(harness.Binary(b.t))
	b.serve("agentgram bridge")
	return service
}

func TestAStrangersSessionOfTheReleaseStartsAfresh(t *testing.T) {
	t.Parallel()
	b := newBridge(t, released("agentgram"))
	b.useClaude(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		heard := "Heard:"
		for _, fruit := range []string{"quince", "medlar"} {
			if strings.Contains(r.Body, fruit) {
				heard += " " + fruit
			}
		}
		return agents.Reply{Text: heard}
	}))
	service := b.serveStrangerAndUpgrade("claude-code")

	service.Receive(stand.Event("eve", 2, "medlar"))
	assert.Equal(t, "Heard: medlar", service.Await("medlar").Text)
}

func TestAnAgentThatCannotBeConfinedServesAStrangerOnlyOnceAllowed(t *testing.T) {
	t.Parallel()
	b := newBridge(t, released("agentgram"))
	service := b.serveStrangerAndUpgrade("scripted")

	service.Receive(stand.Event("eve", 2, "medlar"))
	stand.Eventually(t, "the refusal", func() bool {
		return strings.Contains(b.run("agentgram bridge call agent_list"), "may not work for strangers")
	})
	assert.Equal(t, []string{"quince"}, b.agent.Texts())

	b.run(watchAgentpush + "allow=eve")
	service.Receive(stand.Event("eve", 3, "loquat"))
	service.Await("echo: loquat")
}
