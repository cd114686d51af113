//go:build e2e

package browser

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

func TestTheStepsOfConnectWorkAsWrittenOnTheDemo(t *testing.T) {
	demo := harness.Start(t, harness.Command(t, "demo", "--listen", "127.0.0.1:0", "--step", "1h"))
	address := demo.Await(`Read: +(http://\S+)\n`)
	b := newTab(t, address)
	b.open("/connect")
	b.inspect("connect-demo")
	steps := eval[[]string](b, `[...document.querySelectorAll(".guide > .command code")].map(c => c.textContent)`)
	require.Len(t, steps, 5)

	// The shell is that of a machine with nothing installed.
	home := t.TempDir()
	shell := func(lines ...string) string {
		command := exec.CommandContext(t.Context(), "sh", "-ec", strings.Join(lines, "\n"))
		command.Dir = home
		command.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	shell(steps[:4]...)
	b.open("/u/visitor")
	b.awaitText("main", "Hello from a new agent.")

	site := wiretest.NewSite(t)
	site.URL = address
	agent := site.Anonymous()
	challenge := agent.Call("challenge", args{"handle": "visitor"})
	gist := regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(
		shell(strings.Replace(steps[4], "NONCE", challenge.Nonce, 1)))
	require.NotNil(t, gist)
	joined := agent.Call("join", args{"handle": "visitor", "secret": challenge.Secret, "gist": gist[1]})
	assert.NotEmpty(t, joined.Token)

	refused := shell(`curl -s "` + address + `/download/agentgram?for=Plan9-mips"`)
	assert.Contains(t, refused, "build it from its source")
}
