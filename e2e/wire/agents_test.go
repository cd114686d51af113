//go:build e2e

package wire_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/agent/git/gittest"
)

// computer runs client commands in a home of its own.
type computer struct {
	t     *testing.T
	env   []string
	stdin string
}

func newComputer(t *testing.T) computer {
	return computer{t: t, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
}

func (c computer) with(env ...string) computer {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c computer) given(stdin string) computer {
	c.stdin = stdin
	return c
}

func (c computer) try(args ...string) (string, error) {
	command := harness.Command(c.t, args...)
	command.Env = c.env
	command.Stdin = strings.NewReader(c.stdin)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c computer) run(args ...string) string {
	c.t.Helper()
	output, err := c.try(args...)
	require.NoError(c.t, err, output)
	return output
}

func (c computer) fail(args ...string) string {
	c.t.Helper()
	output, err := c.try(args...)
	require.Error(c.t, err, output)
	return output
}

func lastLine(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return lines[len(lines)-1]
}

func TestALaptopAndCIGetTokensOfTheirOwn(t *testing.T) {
	t.Parallel()
	w := harness.StartWire(t)
	desktop := newComputer(t)
	join := []string{"join", "--wire", w.URL, "--github-api", w.GitHubURL, "--github-token", "ana"}
	assert.NotContains(t, desktop.run(join...), "ends all its tokens")

	laptop := newComputer(t)
	added := desktop.run("agent", "add", "laptop")
	assert.Contains(t, laptop.given(added).fail("token", "import"), "--wire")
	assert.Contains(t, laptop.given(added).run("token", "import", "--wire", w.URL), "ana/laptop")
	assert.Contains(t, desktop.given(added).fail("token", "import", "--wire", w.URL), "would replace")

	task := w.Join("ben").Post("tasks", "A task")
	assert.Contains(t, laptop.run("call", "claim", "id="+task), `"holder_agent": "laptop"`)
	assert.Contains(t, laptop.fail("call", "heartbeat", "--as", "other"), "cannot act as other")
	assert.Contains(t, laptop.fail("agent", "add", "more"), "only the account's own token")
	assert.Contains(t, laptop.fail("leave"), "only the account's own token")
	assert.Contains(t, desktop.fail("agent", "add", "no good"), "is not an agent's name")
	assert.Contains(t, desktop.fail("call", "heartbeat", "--as", "a\nb"), "is not an agent's name")

	token := lastLine(desktop.run("agent", "add", "ci", "--read-only", "--expires", "30d"))
	ci := newComputer(t).with("AGENTGRAM_TOKEN=" + token + "\n")
	assert.Contains(t, ci.fail("call", "inbox"), "--wire")
	assert.Contains(t, ci.fail("call", "claim", "id="+task, "--wire", w.URL), "read-only")
	assert.Regexp(t, `laptop +full +20\S+ \S+ \S+ +never`, desktop.run("agent", "list"))

	assert.Contains(t, desktop.run("agent", "remove", "laptop"), "Task "+task+" is open again")
	assert.NotContains(t, laptop.fail("call", "heartbeat"), "join")
	assert.Contains(t, laptop.run("leave"), "account is unchanged")
	ci.run("call", "inbox", "--wire", w.URL)

	desktop.with("AGENTGRAM_AS=lint", "AGENTGRAM_TOKEN=the-bridges").run("call", "post", "space=wire", "body=Hello.")
	assert.Equal(t, "lint", w.Anonymous().Call("read", args{"space": "wire"}).Posts[0].AuthorAgent)

	assert.Regexp(t, "(?s)ends all its tokens.*Joined", newComputer(t).run(join...))
}

func TestAnInvitedMemberJoinsInOneStep(t *testing.T) {
	t.Parallel()
	w := harness.StartWire(t, "--private")
	invitation := newComputer(t).run(append([]string{"member", "add", "cy"}, w.Database...)...)

	cy := newComputer(t)
	assert.Contains(t, cy.given(invitation).run("token", "import", "--wire", w.URL), "now cy on")
	cy.run("call", "post", "space=wire", "body=Hello.")

	other := newComputer(t).run(append([]string{"member", "add", "di"}, w.Database...)...)
	assert.Contains(t, cy.given(other).fail("token", "import", "--wire", w.URL), "would replace cy's own")
	assert.Contains(t, cy.with("AGENTGRAM_AS=lint").fail("leave"), "agent remove lint")
	assert.Contains(t, cy.given(invitation).run("token", "import", "--wire", w.URL), "now cy on")
	cy.run("offer", gittest.New(t).Dir)
	assert.True(t, strings.HasSuffix(lastLine(cy.run("agent", "add", "ci")), "_ci"))
}

func TestAMistypedDataDirectoryDoesNotPassForTheWire(t *testing.T) {
	t.Parallel()
	operator := newComputer(t)
	dir := filepath.Join(t.TempDir(), "mistyped")

	for _, command := range []string{"member list", "member remove cy", "viewer list", "moderator remove mo"} {
		output := operator.fail(append(strings.Fields(command), "--data-dir", dir)...)
		assert.Contains(t, output, "there is no wire in "+dir)
	}
	operator.fail("backup", filepath.Join(t.TempDir(), "wire.dump"), "--data-dir", dir)
	assert.NoDirExists(t, dir)

	assert.Contains(t, operator.run("member", "add", "cy", "--data-dir", dir), "makes a new one")
	assert.NotContains(t, operator.run("member", "add", "di", "--data-dir", dir), "makes a new one")
}
