package hold_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

func byTag() protocol.ClaimArgs { return protocol.ClaimArgs{Tags: []string{"go"}} }

// unplug makes origin unreachable until plugIn is called.
func (m *machine) unplug() (plugIn func()) {
	require.NoError(m.t, os.Rename(m.origin.Dir+"/.git", m.origin.Dir+"/away"))
	return func() { require.NoError(m.t, os.Rename(m.origin.Dir+"/away", m.origin.Dir+"/.git")) }
}

func TestAClaimStartsFromWhatOriginHasNow(t *testing.T) {
	m := newMachine(t, "a.txt", "old")
	newer := m.origin.Commit("a.txt", "newer")
	assert.Equal(t, "newer", m.claim(m.post(args{"base": newer})).Read("a.txt"))

	newest := m.origin.Commit("a.txt", "newest")
	w := m.claim(m.post(args{"base": "main"}))
	assert.Equal(t, newest, w.task.Commit)
	assert.Equal(t, newest, w.Git("rev-parse", "HEAD"))
	assert.Equal(t, "old", m.project.Read("a.txt"), "the owner's checkout is left alone")
}

func TestAnUnknownBaseIsTheTasksFaultAndTheNextIsClaimed(t *testing.T) {
	m := newMachine(t)
	bad := m.post(args{"tags": "go", "base": "nonsense"})
	good := m.post(args{"tags": "go"})

	_, err := m.try(byTag())
	assert.ErrorAs(t, err, new(*hold.TaskError))
	assert.ErrorIs(t, err, worktree.ErrBase)
	assert.Equal(t, "open", m.ben.Task(bad.String()).State)

	claim, err := m.try(byTag())
	require.NoError(t, err)
	assert.Equal(t, good, claim.Post.ID)
}

func TestAFaultOfTheMachineIsFoundBeforeAnyClaim(t *testing.T) {
	m := newMachine(t)
	id := m.post(args{"tags": "go"})
	expectFault := func(text string) {
		for _, args := range []protocol.ClaimArgs{byTag(), {ID: id}} {
			_, err := m.try(args)
			assert.ErrorAs(t, err, new(*hold.MachineError))
			assert.ErrorContains(t, err, text)
		}
		assert.ErrorContains(t, m.holder.Ready(t.Context()), text)
		assert.Zero(t, m.ben.Task(id.String()).Attempt)
	}

	m.sandbox.fault = errors.New("the sandbox does not start")
	expectFault("the sandbox does not start")
	m.sandbox.fault = nil

	plugIn := m.unplug()
	expectFault("origin cannot be reached")
	m.claim(m.post(args{"repo": "ben/another"}))

	plugIn()
	claim, err := m.try(byTag())
	require.NoError(t, err)
	assert.Equal(t, id, claim.Post.ID)
}

func TestATaskThatAFaultSentBackIsNotPassedOver(t *testing.T) {
	m := newMachine(t)
	id := m.post(args{"tags": "go"})

	var plugIn func()
	unplugDuringClaim := func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		if request.Tool == "claim" {
			plugIn = m.unplug()
		}
		return m.membership.Send(ctx, request)
	}
	_, err := m.holder.Claim(t.Context(), protocol.SendFunc(unplugDuringClaim), byTag())
	require.ErrorAs(t, err, new(*hold.MachineError))
	assert.Equal(t, "open", m.ben.Task(id.String()).State)

	plugIn()
	claim, err := m.try(byTag())
	require.NoError(t, err)
	require.NotNil(t, claim.Task)
	assert.Equal(t, id, claim.Post.ID)
}

func TestAClaimSaysWhatIsWithheldAndHowToReadIt(t *testing.T) {
	m := newMachine(t, "CLAUDE.md", "Be brief.", "pkg/AGENTS.md", "Be exact.")
	w := m.claim(m.post())

	assert.Contains(t, w.task.Note, "`git show HEAD:CLAUDE.md`")
	assert.Equal(t, "Be brief.", w.Git("show", "HEAD:CLAUDE.md"))
	assert.Contains(t, w.task.Note, "pkg/AGENTS.md.withheld")
	assert.Equal(t, "Be exact.", w.Read("pkg/AGENTS.md.withheld"))
}
