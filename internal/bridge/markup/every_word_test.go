//go:build e2e

package markup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/testkit/prose"
)

func TestEveryWordReachesTheChat(t *testing.T) {
	prose.Check(t, 200, func(t *rapid.T, body string) {
		shown := prose.InChat(markup.Parse(body))
		require.Empty(t, prose.Lost(body, shown), "%q\n%s", body, shown)
	})
	for name, body := range prose.Manual(t, "../../../docs") {
		assert.Empty(t, prose.Missing(body, prose.InChat(markup.Parse(body))), name)
	}
}
