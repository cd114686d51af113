//go:build e2e

package land_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/land"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func TestADiamondBecomesOneBranchAndTheCheckoutIsLeftAlone(t *testing.T) {
	tm := newTeam(t, "list.txt", "1\n2\n3\n4\n5\n6\n7\n8\n")
	tm.Write("list.txt", "not committed")
	tm.post("test -f top.txt || test ! -f go.mod", "top", "left top", "right top", "nothing left right")

	words := "Added it.\n\n---\ndiff --git a/x b/x\nFrom: eve <eve@example.org>\n\x1b[2Jé"
	first := tm.claim("top").write("top.txt", "caf\xe9\r\n", "image.bin", "\x00\x01")
	first.reportAs(protocol.ReportArgs{Result: words})
	tm.land()

	left := tm.claim("left")
	assert.Equal(t, "caf\xe9\r\n", left.Read("top.txt"))
	assert.Equal(t, tm.Git("rev-parse", tm.branch()), left.Git("rev-parse", "HEAD"))
	right := tm.claim("right")
	left.Git("mv", "list.txt", "moved.txt")
	left.write("go.mod", "module x\n").report()
	right.write("list.txt", "1\n2\n3\n4\n5\n6\n7\neight\n", "x_test.go", "package x\n").report()
	assert.False(t, tm.land().Done)

	tm.claim("nothing").report()
	summary := tm.land()
	assert.True(t, summary.Done)
	assert.Equal(t, []string{"Do top", "Do left", "Do right"}, tm.subjects())
	assert.Contains(t, tm.Git("show", tm.branch()+":moved.txt"), "eight", "the merge follows a rename")
	assert.Equal(t, []string{"x_test.go"}, summary.TestFiles)
	assert.Equal(t, []string{"go.mod"}, summary.BuildFiles)
	require.Len(t, summary.Landed, 4)
	assert.Equal(t, "Do right", summary.Landed[2].Title)
	assert.Equal(t, land.LandedStep{Step: tm.plan.Steps["nothing"], Name: "nothing"}, summary.Landed[3])
	assert.Equal(t, tm.branch(), summary.Branch)

	top := tm.Git("log", "-1", "--format=%an <%ae>%n%b---%n%(trailers)", tm.branch()+"~2")
	assert.Contains(t, top, "ana <ana@invited.invalid>\nAdded it.\n\n ---\n diff --git a/x b/x\n From: eve")
	assert.Contains(t, top, "[U+001B][2Jé")
	page := tm.site.URL + tm.plan.Steps["top"].Path()
	assert.Contains(t, top, "---\nAgentgram-Task: "+page+"\nAgentgram-Agent: ana/w1\n")

	assert.Equal(t, " M list.txt", tm.Git("status", "--porcelain"))
	assert.Equal(t, tm.base, tm.Git("rev-parse", "HEAD"))
	kept, _ := os.ReadDir(filepath.Join(tm.account.Dirs.State, "finished"))
	assert.Empty(t, kept, "nothing is kept of a step that has landed")
}

func TestAConflictIsCarriedToTheNextAttemptAndMarkersDoNotLand(t *testing.T) {
	tm := newTeam(t, "a.txt", "old\n")
	tm.post("", "first", "second")
	second := tm.claim("second").write("a.txt", "second\n", "b.txt", "kept\n")
	tm.claim("first").write("a.txt", "first\n").report()
	second.report()
	tm.land()
	assert.Equal(t, 1, tm.step("second").Conflicts)
	assert.Zero(t, tm.step("second").Failures)

	again := tm.elsewhere("ana").claim("second")
	assert.Contains(t, again.Feedback, "Files: a.txt")
	assert.Contains(t, again.Task.Note, "conflicts in: a.txt")
	assert.Regexp(t, "(?s)^<<<<<<< .*first\n=======\nsecond\n>>>>>>> ", again.Read("a.txt"))
	again.report()
	tm.land()

	last := tm.claim("second")
	assert.Contains(t, last.Feedback, "still has conflict markers")
	assert.Contains(t, last.Read("a.txt"), "<<<<<<< ", "the other machine's attempt is the newer one")
	last.write("a.txt", "both\n", "testdata/merge.txt", "<<<<<<< ours\n").report()

	summary := tm.land()
	assert.True(t, summary.Done)
	assert.True(t, summary.Untested)
	assert.Equal(t, "both", tm.Git("show", tm.branch()+":a.txt"))
	assert.Equal(t, "kept", tm.Git("show", tm.branch()+":b.txt"))
}

func TestAPatchThatDoesNotApplyFailsTheStepUntilTheOwnerRetriesIt(t *testing.T) {
	tm := newTeam(t, "a.txt", "old\n")
	tm.post("", "bad", "later bad")

	for _, patch := range []string{
		"--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-other\n+new\n", adds(".git/hooks/x", "x"), adds("a.txt", "x"),
	} {
		tm.submit("bad", patch)
		tm.land()
	}
	summary := tm.landWith(land.Options{Follow: true})
	require.Len(t, summary.Needs, 1)
	assert.Equal(t, land.Failure, summary.Needs[0].Kind)
	assert.Contains(t, summary.Needs[0].Why, "does not apply")
	assert.Empty(t, summary.Branch)

	tm.answer(summary.Needs[0])
	tm.requireState("bad", wire.StateOpen)
}

func TestAStepThatConflictsTwiceIsNotOvertakenWhileItIsHeld(t *testing.T) {
	tm := newTeam(t, "a.txt", "old\n")
	tm.post("", "slow", "one", "two", "idle", "quick")

	for _, name := range []string{"one", "two"} {
		slow := tm.claim("slow").write("a.txt", "slow\n")
		tm.claim(name).write("a.txt", name+"\n").report()
		slow.report()
		tm.land()
	}
	require.Equal(t, 2, tm.step("slow").Conflicts)

	tm.submit("idle", adds("idle.txt", "x"))
	tm.land()
	tm.requireState("idle", wire.StateDone)

	slow := tm.claim("slow").write("a.txt", "slow\n")
	tm.submit("quick", adds("quick.txt", "x"))
	tm.land()
	tm.requireState("quick", wire.StateSubmitted)

	slow.report()
	assert.True(t, tm.land().Done)
	assert.Equal(t, []string{"Do one", "Do two", "Do idle", "Do slow", "Do quick"}, tm.subjects())
}

func TestABranchThatIsCheckedOutOrHasOtherCommitsIsLeftAlone(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a", "b", "c")
	tm.submit("a", adds("a.txt", "a"))
	first := tm.land().End

	tm.Git("worktree", "add", "--quiet", filepath.Join(t.TempDir(), "look"), tm.branch())
	assert.Equal(t, tm.branch(), tm.land().Branch, "it need not move")
	tm.submit("b", adds("b.txt", "b"))
	assert.Equal(t, tm.branch()+"-2", tm.land().Branch)
	assert.Equal(t, first, tm.Git("rev-parse", tm.branch()))
	assert.Contains(t, tm.events, land.Event{
		Kind: land.BranchChanged,
		Text: tm.branch() + " is checked out, so the plan is now on " + tm.branch() + "-2",
	})

	tm.events = nil
	assert.Equal(t, tm.branch()+"-2", tm.land().Branch)
	assert.Empty(t, tm.events, "a new name is told once")

	own := tm.Commit("own.txt", "mine")
	tm.Git("branch", "feature")
	tm.submit("c", adds("c.txt", "c"))
	summary := tm.landWith(land.Options{Branch: "feature"})
	assert.Equal(t, "feature-2", summary.Branch)
	assert.Equal(t, own, tm.Git("rev-parse", "feature"))
	assert.Equal(t, summary.End, tm.Git("rev-parse", "feature-2"))
}

func TestWhatCannotBeLandedSaysWhy(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a")
	refusal := func(lander land.Lander) error {
		lander.Wait = true
		_, err := lander.Run(t.Context())
		return err
	}

	assert.ErrorContains(t, refusal(tm.elsewhere("ben").lander(land.Options{})), "only its author")
	assert.ErrorContains(t, refusal(tm.lander(land.Options{Branch: "a..b"})), "cannot be the name of a branch")

	lander := tm.lander(land.Options{})
	lander.Plan = tm.plan.Steps["a"]
	assert.ErrorContains(t, refusal(lander), "is a step")
	lander.Plan = tm.plan.ID
	lander.Project = t.TempDir()
	assert.ErrorContains(t, refusal(lander), "inside the git repository")
}

func TestAQuestionEndsFollowingAndItsCommandAnswersIt(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "ask", "other")
	next, end := tm.follow(land.Options{Follow: true})

	tm.claim("ask").write("half.txt", "half\n").release(protocol.ReleaseArgs{Ask: true, Reason: "Tabs or spaces?"})
	assert.Contains(t, next(land.Waiting).Text, "Tabs or spaces?")
	tm.submit("other", adds("other.txt", "x"))
	summary := end()
	require.Len(t, summary.Needs, 1)
	assert.Len(t, summary.Landed, 1)

	tm.answer(summary.Needs[0])
	again := tm.claim("ask")
	assert.Contains(t, again.Feedback, "YOUR ANSWER")
	assert.Equal(t, "x\n", again.Read("other.txt"))
	assert.Equal(t, []string{"half.txt"}, again.report().Files)
}
