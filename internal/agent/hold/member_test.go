package hold_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/testkit/wiretest"
)

func TestTheLimitOnAPatchIsTheWires(t *testing.T) {
	m := newMachine(t)
	w := m.claim(m.post())
	w.sh("seq 40000 > large.txt")

	m.restart(func(o *wiretest.Options) { o.Limits = "patch_kb=1" })
	_, err := w.tryReport("")
	assert.ErrorContains(t, err, "the limit is 1 KB")

	m.restart(func(o *wiretest.Options) { o.Limits = "patch_kb=512" })
	report, _ := w.report()
	assert.Greater(t, report.PatchBytes, 200<<10)
}

func TestAnInvitedMembersCommitsHaveNoGitHubAddress(t *testing.T) {
	m := newMachine(t)
	id := m.post()
	m.restart(func(o *wiretest.Options) {
		o.Private = true
		o.Members = []string{"ben"}
	})
	require.NoError(t, m.membership.Keep("cy", m.site.Invite("cy").Token))

	assert.Contains(t, gittest.At(t, m.claim(id).task.Home()).Read(".gitconfig"), "email = cy@invited.invalid\n")
}

func (m *machine) restart(change func(*wiretest.Options)) {
	m.membership.Close()
	m.site.Restart(change)
}
