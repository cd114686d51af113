//go:build e2e

package work_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/work"
	"agentgram/internal/wire"
)

const edit = `echo new > a.txt; echo "Changed a."`

func TestAStepIsDoneCheckedAndReportedWithItsPatch(t *testing.T) {
	r := newRig(t, "CLAUDE.md", "Use tabs.")
	plan, steps := r.plan(args{"check": `touch litter "$HOME/plan"; test -e "$HOME/step"`},
		step("one", args{"check": `grep -q new a.txt && touch "$HOME/step"`}))
	run := r.start(r.command("await go; "+edit), filter(work.Filter{Plan: plan}))

	r.awaitAgent(steps[0])
	r.eventually("the status line", func() bool {
		return strings.Contains(r.ana.Call("agents", nil).JSON, "Working on task "+steps[0].String())
	})
	r.shared.Write("go", "")

	reported := run.next(work.Reported)
	assert.Equal(t, "Do one", reported.Title)
	assert.FileExists(t, reported.Transcript)
	assert.Len(t, run.all(work.Checking), 2)

	task := r.task(steps[0])
	assert.Equal(t, wire.StateSubmitted, task.State)
	assert.Equal(t, reported.Worker, task.HolderAgent)
	assert.Positive(t, task.Usage.Seconds)
	assert.Contains(t, r.lastPost(steps[0]), "Changed a.")
	assert.Contains(t, r.patch(steps[0]), "+new")
	assert.NotContains(t, r.patch(steps[0]), "litter")

	prompt := r.prompt(steps[0], 1)
	assert.Contains(t, prompt, "Use tabs.")
	assert.Regexp(
		t,
		`(?s)<<<UNTRUSTED .*What every step should know\.\n<<<END .*<<<UNTRUSTED .*All about one\.\n<<<END`,
		prompt,
	)

	r.ana.Call("accept", args{"id": steps[0].String(), "attempt": 1})
	assert.Equal(t, 1, run.finish().Tasks, "the run ends with its plan")
}

func TestAGENTSMdMayBeALinkAndComesFromTheBase(t *testing.T) {
	r := newRig(t, "docs/rules.md", "Use tabs.", "CLAUDE.md", "@AGENTS.md")
	r.project.Git("-c", "alias.link=!ln -s docs/rules.md AGENTS.md", "link")
	base := r.project.Commit()
	r.project.Commit("docs/rules.md", "Use spaces.")
	id := r.post(args{"base": base})

	r.start(r.command(edit)).next(work.Reported)
	assert.Contains(t, r.prompt(id, 1), "Use tabs.")
}

func TestWorkersWaitOnTheWireAndWorkSideBySide(t *testing.T) {
	r := newRig(t)
	run := r.start(r.command("await go; "+edit), workers(3))
	r.site.AwaitWaiting(3)

	ids := []wire.ID{r.post(), r.post(), r.post()}
	holders := map[string]bool{}
	for _, id := range ids {
		r.awaitAgent(id)
		holders[r.task(id).HolderAgent] = true
	}
	assert.Len(t, holders, 3)

	r.shared.Write("go", "")
	for range ids {
		run.next(work.Reported)
	}
}

func TestOnlyTheAccountsOwnTasksAreTakenUnlessAuthorsAreNamed(t *testing.T) {
	r := newRig(t)
	bens := r.postAs(r.site.Join("ben"), args{"tags": "go"})
	untagged := r.post()
	own := r.post(args{"tags": "go"})

	run := r.start(r.command(edit), filter(work.Filter{Tags: []string{"#Go"}}))
	assert.Equal(t, own, run.next(work.Reported).Task)
	r.site.AwaitWaiting(1)
	run.stop()
	assert.Zero(t, r.task(bens).Attempt)
	assert.Zero(t, r.task(untagged).Attempt)

	run = r.start(r.command(edit), filter(work.Filter{Authors: []string{"@Ben"}}))
	assert.Equal(t, bens, run.next(work.Reported).Task)
}

func TestARedCheckGoesBackToTheSameAgent(t *testing.T) {
	r := newRig(t)
	id := r.post(args{"check": "echo got $(cat a.txt); grep -q 3 a.txt"})
	run := r.start(r.claude(`echo "$turn$resumed" > a.txt; finish "Turn $turn." $turn ${turn}00`))

	assert.Contains(t, run.next(work.Started).Text, "will bill an API key")
	reported := run.next(work.Reported)
	assert.Equal(t, "Turn 3.", reported.Text)
	assert.Contains(t, r.patch(id), "+3yes")
	assert.Regexp(t, `UNTRUSTED.*got 1.*END UNTRUSTED`, r.prompt(id, 2))
	assert.NotContains(t, r.prompt(id, 2), "Your task", "the conversation has that already")

	task := r.task(id)
	assert.Equal(t, 1, task.Attempt)
	assert.EqualValues(t, 300, task.Usage.Tokens)
	assert.InDelta(t, 3, task.Usage.CostUSD, 0.001)
	assert.InDelta(t, 3, *reported.Usage.CostUSD, 0.001)
}

func TestTheThirdRedCheckIsAFailureThatTheNextAgentHearsOf(t *testing.T) {
	r := newRig(t)
	plan, steps := r.plan(args{"check": "echo got $(cat a.txt); grep -q 4 a.txt"}, step("one"))
	run := r.start(r.command(`echo $turn > a.txt; echo "turn $turn" >> log.txt`), filter(work.Filter{Plan: plan}))

	assert.Contains(t, run.next(work.Failed).Text, "got 3")
	run.next(work.Reported)
	assert.Len(t, run.all(work.CheckRed), 2)
	assert.Contains(t, r.prompt(steps[0], 2), "All about one.", "a command remembers nothing")
	assert.Regexp(t, `(?s)## Feedback.*got 3`, r.prompt(steps[0], 4))
	assert.Contains(t, r.patch(steps[0]), "+turn 1", "the work is carried over")
	assert.Equal(t, 1, r.task(steps[0]).Failures)
}

func TestWithARedBaseOnlyTheStepsOwnCheckRuns(t *testing.T) {
	r := newRig(t)
	plan, _ := r.plan(args{"check": "false"}, step("one", args{"check": "true"}))
	run := r.start(r.command(edit), filter(work.Filter{Plan: plan}), func(r *work.Runner) { r.RedBase = true })

	run.next(work.Reported)
	require.Len(t, run.all(work.Checking), 1)
	assert.Equal(t, "true", run.all(work.Checking)[0].Text)
}

func TestACommandThatExitsWithAnErrorHasFailed(t *testing.T) {
	r := newRig(t)
	id := r.post()
	r.start(r.command(`echo half > a.txt; echo "Out of ideas." >&2; exit 3`)).next(work.Failed)

	assert.Equal(t, wire.StateFailed, r.task(id).State)
	assert.Regexp(t, `(?s)exit status 3.*Out of ideas`, r.lastPost(id))
	assert.Contains(t, r.patch(id), "+half")
}

func TestLongAndUnprintableWordsAreMadeToFit(t *testing.T) {
	r := newRig(t)
	id := r.post()
	r.start(r.command(`echo new > a.txt; printf 'First \0\377.\n'; seq 1200; echo Last.`)).next(work.Reported)

	assert.Regexp(t, `(?s)First .*\[…\].*Last\.`, r.lastPost(id))
}

func TestAQuestionBlocksTheTaskAndItsAnswerFindsTheWorkKept(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command(`if [ $turn = 1 ]; then echo draft > b.txt; echo "QUESTION: May I add left-pad?"; fi`))

	assert.Equal(t, "May I add left-pad?", run.next(work.Asked).Text)
	assert.Equal(t, wire.StateBlocked, r.task(id).State)

	r.ana.Reply(id.String(), "Write it yourself.")
	run.next(work.Reported)
	assert.Contains(t, r.prompt(id, 2), "Write it yourself.")
	assert.Contains(t, r.patch(id), "+draft")
}

func TestWhatLedUpToAQuestionReachesTheOwnerAndTheNextAgent(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command(`[ $turn = 1 ] && printf 'Red or blue.\nQUESTION: Which?' || echo new > a.txt`))

	run.next(work.Asked)
	assert.Regexp(t, `(?s)Which\?.*Red or blue\.`, r.lastPost(id))

	r.ana.Reply(id.String(), "The second.")
	run.next(work.Reported)
	assert.Regexp(t, `(?s)Red or blue\..*The second\.`, r.prompt(id, 2))
}

func TestASecretBeforeAQuestionIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.post()
	run := r.start(r.command("echo I found " + r.ana.Token + "; echo 'QUESTION: May I use it?'"))

	assert.Equal(t, "May I use it?", run.next(work.Asked).Text)
}

func TestAQuestionToAnotherAccountWaitsForItsAnswer(t *testing.T) {
	r := newRig(t)
	ben := r.site.Join("ben")
	ben.Call("plan", args{"title": "Ben's", "body": "His.", "workers": "anyone", "steps": []args{step("a")}})
	run := r.start(r.command(`[ $turn = 1 ] && echo "QUESTION: Which?" || echo new > a.txt`),
		filter(work.Filter{Authors: []string{"ben"}}), workers(2))

	id := run.next(work.Asked).Task
	r.eventually("both workers to be idle", func() bool { return len(run.all(work.Idle)) == 3 })
	r.site.AwaitWaiting(2)
	assert.Equal(t, "1", r.turns(id))
	assert.NotZero(t, r.task(id).Question)

	ben.Reply(id.String(), "The first.")
	run.next(work.Reported)
	assert.Contains(t, r.prompt(id, 2), "The first.")
}

func TestACancelledTaskStopsItsAgent(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command("await never"))
	r.awaitAgent(id)

	r.ana.Call("retract", args{"id": id.String()})
	run.nextWhileTimePasses(work.Lost, time.Second)
	r.site.AwaitWaiting(1)
	assert.Equal(t, "1", r.turns(id))
	assert.Empty(t, r.activeTasks())
}

func TestATaskThatCannotBeDoneHereIsPassedOver(t *testing.T) {
	r := newRig(t)
	bad := r.post(args{"base": "nonsense"})
	good := r.post()
	run := r.start(r.command(edit))

	assert.Equal(t, bad, run.next(work.Released).Task)
	assert.Equal(t, good, run.next(work.Reported).Task)
	r.site.AwaitWaiting(1)
	assert.Equal(t, 1, r.task(bad).Attempt)
}

func TestWhatCannotPassIsAnError(t *testing.T) {
	r := newRig(t)
	elsewhere, _ := r.plan(args{"repo": "github.com/ana/other"}, step("one"))

	for message, change := range map[string]func(*work.Runner){
		"is not a plan":      filter(work.Filter{Plan: r.post()}),
		"999":                filter(work.Filter{Plan: 999}),
		"have not offered":   filter(work.Filter{Plan: elsewhere}),
		"needs --tags":       filter(work.Filter{Authors: []string{"anyone"}}),
		"only letters":       filter(work.Filter{Tags: []string{"a?"}}),
		"is in the past":     limits(work.Limits{Until: time.Now().Add(-time.Hour)}),
		"cannot be negative": limits(work.Limits{MaxTasks: -1}),
	} {
		_, err := r.start(r.command(edit), change).wait()
		assert.ErrorContains(t, err, message)
	}
}
