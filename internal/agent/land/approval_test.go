//go:build e2e

package land_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/land"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func TestNothingOfAnotherAccountRunsBeforeItsApproval(t *testing.T) {
	tm := newTeam(t)
	ran := filepath.Join(tm.shared(), "ran")
	tm.post("test ! -f ben.sh || sh ben.sh", "own", "theirs own", "last")
	tm.submit("own", adds("own.txt", "x"))
	end := tm.land().End

	theirs := tm.elsewhere("ben").claim("theirs")
	assert.Equal(t, end, theirs.Git("rev-parse", "HEAD"), "the hashes are the same on every machine")
	theirs.write("ben.sh", "touch "+ran).report()
	tm.submit("last", adds("last.txt", "x"))

	summary := tm.landWith(land.Options{Follow: true, Trust: []string{"cy"}})
	assert.NoFileExists(t, ran)
	assert.Equal(t, []string{"Do own", "Do last"}, tm.subjects())
	require.Len(t, summary.Needs, 1)
	assert.Equal(t, "it is by another account, ben/w1", summary.Needs[0].Why)

	next, finish := tm.follow(land.Options{Wait: true})
	next(land.Waiting)
	tm.answer(summary.Needs[0])
	assert.True(t, finish().Done)
	assert.FileExists(t, ran)
}

func TestReworkNeverStartsFromAnotherAccountsAttempt(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a")

	// Ben has used ana's own folders, so his attempt is kept here as well as on the wire.
	require.NoError(t, tm.account.Keep("ben", tm.site.Invite("ben").Token))
	tm.claim("a").write("ben.txt", "x").reportAs(protocol.ReportArgs{Result: "No.", Outcome: wire.StateFailed})
	require.NoError(t, tm.account.Keep("ana", tm.tokens["ana"]))

	assert.NoFileExists(t, filepath.Join(tm.claim("a").Dir, "ben.txt"))
}

func TestWhatAgentsOrCIObeyAlwaysWaits(t *testing.T) {
	tm := newTeam(t, "docs/rules.md", "old\n", ".gitlab-ci.yml", "one\n")
	require.NoError(t, os.Symlink("docs/rules.md", filepath.Join(tm.Dir, "CLAUDE.md")))
	tm.base = tm.Commit()
	tm.offerBase("")

	patches := map[string]string{
		"nested":   adds("pkg/Agents.md", "x"),
		"settings": adds(".claude/settings.json", "{}"),
		"workflow": adds(".github/workflows/x.yml", "x"),
		"linked":   "--- a/docs/rules.md\n+++ b/docs/rules.md\n@@ -1 +1 @@\n-old\n+new\n",
		"moved":    "diff --git a/.gitlab-ci.yml b/x\nsimilarity index 100%\nrename from .gitlab-ci.yml\nrename to x\n",
	}
	tm.post("", "nested", "settings", "workflow", "linked", "moved")
	for name, patch := range patches {
		tm.submit(name, patch)
	}

	summary := tm.landWith(land.Options{Trust: []string{"ana"}})
	assert.Empty(t, summary.Landed)
	require.Len(t, summary.Needs, len(patches))
	desk, err := protocol.DeskTool.Call(t.Context(), tm.account, protocol.DeskArgs{})
	require.NoError(t, err)
	assert.Len(t, desk.Needs, len(patches), "the owner's desk has them too")

	for _, need := range summary.Needs {
		assert.Contains(t, need.Why, "what agents or CI obey")
		tm.answer(need)
	}
	assert.True(t, tm.land().Done)
}

func TestAnApprovalIsOfOneResult(t *testing.T) {
	tm := newTeam(t)
	tm.args.Approve = true
	tm.post("test ! -f bad.txt", "a")
	tm.submit("a", adds("bad.txt", "x"))
	tm.answer(tm.land().Needs[0])
	tm.land()

	tm.submit("a", adds("good.txt", "x"))
	summary := tm.land()
	require.Len(t, summary.Needs, 1)
	assert.Equal(t, land.Approval, summary.Needs[0].Kind)
}

func TestAModeratorsHideStopsThePlanAndARestoreLetsItGoOn(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a", "b")
	tm.submit("a", adds("a.txt", "a"))
	end := tm.land().End
	tm.submit("b", adds("b.txt", "b"))
	moderate := func(action wire.Action) {
		command := &wire.Moderate{Moderator: "mod", Action: action, ID: tm.step("a").Result, Reason: "A look."}
		require.NoError(t, tm.site.Store.Do(t.Context(), command))
	}

	moderate(wire.ActionHide)
	require.Eventually(t, func() bool {
		plan, err := protocol.ReadThread(t.Context(), tm.account, tm.plan.ID)
		return err == nil && plan.Series[0].Withheld
	}, time.Minute, 10*time.Millisecond)
	summary := tm.landWith(land.Options{Follow: true})
	require.Len(t, summary.Needs, 1)
	assert.Equal(t, land.Stopped, summary.Needs[0].Kind)
	assert.Equal(t, end, tm.Git("rev-parse", tm.branch()))

	_, finish := tm.follow(land.Options{Wait: true})
	moderate(wire.ActionRestore)
	assert.True(t, finish().Done)
	assert.Equal(t, []string{"Do a", "Do b"}, tm.subjects())
}
