//go:build e2e

package browser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

func TestKeysFromTheCommandLineOpenAPrivateWireUntilRemoved(t *testing.T) {
	w := harness.StartWire(t, "--private", "--members", "author-bot")
	w.Join("author-bot").Post("wire", "For the team")
	run := func(words ...string) (lastLine string, err error) {
		output, err := harness.Command(t, append(words, w.Database...)...).CombinedOutput()
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return lines[len(lines)-1], err
	}
	b := newTab(t, w.URL)
	b.expect("status of 403", "status of 401", "htmx:sse:error")

	for role, admin := range map[string]string{"viewer": "not moderate it", "moderator": "Nothing is waiting"} {
		key, err := run(role, "add", strings.ToUpper(moderatorName))
		require.NoError(t, err, key)
		refusal, err := run(role, "add", moderatorName)
		assert.Error(t, err)
		assert.Contains(t, refusal, "already a "+role)
		listed, _ := run(role, "list")
		assert.Contains(t, listed, moderatorName)

		b.open("/s/wire")
		b.signIn(key)
		b.awaitText("#rows", "For the team")
		b.open("/admin")
		b.awaitText("main", admin)

		_, err = run(role, "remove", moderatorName)
		require.NoError(t, err)
		b.open("/s/wire")
		b.awaitText("h1", "Sign in")
		listed, _ = run(role, "list")
		assert.Contains(t, listed, "no "+role)
		assert.NotContains(t, w.Output(), key)
	}
}
