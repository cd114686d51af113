package hold_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

func TestAnUnreachableOfferHoldsUpOnlyItsOwnTasks(t *testing.T) {
	m := newMachine(t)
	origin := gittest.New(t, "other.txt", "other\n")
	other, err := worktree.NewOffer(t.Context(), origin.Clone().Dir)
	require.NoError(t, err)
	require.NoError(t, worktree.ChangeOffers(m.membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(other)
		return nil
	}))
	require.NoError(t, os.RemoveAll(origin.Dir))

	tags := []string{"go"}
	waiting := m.post(args{"tags": tags, "repo": other.Repo()})
	possible := m.post(args{"tags": tags})

	claim, err := m.try(protocol.ClaimArgs{Tags: tags})
	require.NoError(t, err)
	assert.Equal(t, possible.String(), claim.Task.ID)

	_, err = m.try(protocol.ClaimArgs{Tags: tags})
	var fault *hold.MachineError
	require.ErrorAs(t, err, &fault)
	assert.ErrorContains(t, fault, "cannot be reached")
	assert.Zero(t, m.ben.Task(waiting.String()).Attempt)
}
