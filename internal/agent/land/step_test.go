//go:build e2e

package land_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func TestWorkSurvivesEveryWayThatAnAttemptEnds(t *testing.T) {
	tm := newTeam(t, "a.txt", "old\n", "AGENTS.md", "old\n", "sub/CLAUDE.md", "old\n")
	tm.post("", "long", "one", "two", "three")

	failed := protocol.ReportArgs{Result: "It is red.", Outcome: wire.StateFailed, Usage: &protocol.Usage{Tokens: 5}}
	first := tm.elsewhere("ana").claim("long")
	first.write("a.txt", "long\n", "AGENTS.md", "new\n", "sub/CLAUDE.md.withheld", "new\n").reportAs(failed)
	tm.claim("one").write("a.txt", "one\n").report()
	tm.land()

	// This attempt is given back with its conflict unresolved.
	second := tm.claim("long").write("second.txt", "2\n")
	assert.NoFileExists(t, filepath.Join(second.Dir, "AGENTS.md"), "a client would load it")
	second.release(protocol.ReleaseArgs{Reason: "Stopped.", Usage: &protocol.Usage{Tokens: 2}})
	tm.submit("two", adds("two.txt", "x"))
	tm.land()

	// This one's process dies, and its lease lapses.
	tm.claim("long").write("third.txt", "3\n")
	tm.holder.Close()
	tm.site.Advance(24 * time.Hour)
	tm.submit("three", adds("three.txt", "x"))
	tm.land()

	last := tm.claim("long")
	assert.Contains(t, last.Read("a.txt"), "one\n=======\nlong\n")
	assert.Equal(t, "x\n", last.Read("three.txt"))
	assert.Equal(t, []string{"AGENTS.md", "a.txt", "second.txt", "sub/CLAUDE.md", "third.txt"}, last.report().Files)
	assert.EqualValues(t, 7, tm.step("long").Usage.Tokens)
}

func TestAnOfferOfACommitShowsNothingElseAndOutlastsTheNext(t *testing.T) {
	tm := newTeam(t, "a.txt", "base")
	tm.post("", "a")
	first := tm.base

	tm.Git("checkout", "--quiet", "--orphan", "other")
	tm.base = tm.Commit("a.txt", "another plan's base")
	tm.Git("branch", "-D", "main")
	tm.offerBase("")
	private := tm.Commit("a.txt", "private")

	w := tm.claim("a")
	assert.Equal(t, first, w.Task.Base)
	assert.Equal(t, "base", w.Read("a.txt"))
	_, found := git.Isolated(w.Dir).Commit(t.Context(), private, tm.base)
	assert.False(t, found)

	tm.plan = protocol.PlanResult{}
	tm.base = private
	tm.post("", "b")
	_, err := tm.holder.Claim(t.Context(), tm.agent, protocol.ClaimArgs{Plan: tm.plan.ID, Key: rand.Text()})
	assert.ErrorAs(t, err, new(*hold.MachineError))
	assert.Zero(t, tm.step("b").Attempt, "nothing was won")
}

func TestAPatternWinsOnlyStepsOfAnOfferedRepository(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a")
	byAna := protocol.ClaimArgs{Authors: []string{"ana"}, Key: rand.Text()}

	unoffered := tm.join("ben", tm.Clone())
	claim, err := unoffered.holder.Claim(t.Context(), unoffered.agent, byAna)
	require.NoError(t, err)
	assert.Nil(t, claim.Task)

	cy := tm.elsewhere("cy")
	cy.holder.Network = true
	claim, err = cy.holder.Claim(t.Context(), cy.agent, byAna)
	require.NoError(t, err)
	require.NotNil(t, claim.Task)
	assert.False(t, claim.Task.Network, "it is another account's step")
}

func TestWorkSurvivesAKillWhileItsWorktreeIsPutAway(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a")
	w := tm.claim("a").write("a.txt", "a\n")
	w.release(protocol.ReleaseArgs{})
	require.NoError(t, os.Rename(w.Task.Dir(), w.Task.Worktree))

	assert.Equal(t, []string{"a.txt"}, tm.claim("a").report().Files)
}

func TestAPatternKeepsToTheAuthorsOfAnOffer(t *testing.T) {
	tm := newTeam(t)
	tm.args.Tags = []string{"go"}
	tm.post("", "a")
	tm.args.Steps[0].Tags = tm.args.Tags
	tm.send()

	ben := tm.elsewhere("ben")
	wins := func(author string) bool {
		require.NoError(t, worktree.ChangeOffers(ben.account.OffersFile(), func(offers *worktree.Offers) error {
			offers.List[0].Authors = []string{author}
			return nil
		}))
		claim, err := ben.holder.Claim(t.Context(), ben.agent, protocol.ClaimArgs{Tags: tm.args.Tags, Key: rand.Text()})
		require.NoError(t, err)
		return claim.Task != nil
	}
	assert.False(t, wins("cy"))
	assert.True(t, wins("ana"))
}
