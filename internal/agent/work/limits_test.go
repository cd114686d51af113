//go:build e2e

package work_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/work"
	"agentgram/internal/wire"
)

func TestWorkersTogetherKeepToMaxTasks(t *testing.T) {
	r := newRig(t)
	ids := []wire.ID{r.post(), r.post(), r.post(), r.post()}
	summary := r.start(r.command(edit), workers(2), limits(work.Limits{MaxTasks: 3})).finish()

	assert.Equal(t, "--max-tasks 3 is reached", summary.Limit)
	assert.Equal(t, 3, summary.Tasks)
	assert.Nil(t, summary.Usage.Tokens, "a command's tokens are not known")
	assert.Zero(t, r.task(ids[3]).Attempt)
	assert.Zero(t, r.keptTasks(), "what was sent leaves no worktree behind")
}

func TestAtASpendingLimitWhatIsFinishedIsReportedAndNothingMoreStarts(t *testing.T) {
	for name, limit := range map[string]work.Limits{
		"--max-tokens 150 is spent": {MaxTokens: 150},
		"--max-cost $1.50 is spent": {MaxCost: 1.5},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ids := []wire.ID{r.post(), r.post(args{"check": "true"}), r.post()}
			summary := r.start(r.claude(`echo new > a.txt; finish Done. 1 100`), limits(limit)).finish()

			assert.Equal(t, name, summary.Limit)
			assert.EqualValues(t, 200, *summary.Usage.Tokens)
			assert.Equal(t, wire.StateDone, r.task(ids[1]).State)
			assert.Zero(t, r.task(ids[2]).Attempt)
		})
	}
}

func TestAnAgentThatSpendsItsShareOfMaxCostGoesOnUntilAllIsSpentAndDoesNotFail(t *testing.T) {
	r := newRig(t)
	id := r.post()
	script := `echo $budget >> "$SHARED/budgets"; use_tool
		spent=$([ $turn = 1 ] && echo 2 || echo 4)
		echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true,"total_cost_usd":'$spent'}'`
	summary := r.start(r.claude(script), workers(2), limits(work.Limits{MaxCost: 4})).finish()

	assert.Equal(t, "2\n1\n", r.shared.Read("budgets"), "each of two workers may spend half of what is left")
	assert.Contains(t, summary.Limit, "--max-cost")
	task := r.task(id)
	assert.Equal(t, wire.StateOpen, task.State)
	assert.InDelta(t, 4, task.Usage.CostUSD, 0.001)
}

func TestALimitThatTheAgentGivesNoFiguresForIsRefused(t *testing.T) {
	for message, c := range map[string]struct {
		options headless.Options
		limits  work.Limits
	}{
		"codex reports no cost":         {headless.Options{Client: "codex"}, work.Limits{MaxCost: 1}},
		"a --command reports no tokens": {headless.Options{Command: "true"}, work.Limits{MaxTokens: 1}},
	} {
		client, err := headless.New(c.options)
		require.NoError(t, err)
		_, err = work.NewHeadless(client, confine.Runner{}, c.limits)
		assert.ErrorContains(t, err, message)
	}
}

func TestAtUntilAgentsAreStoppedAndTheirWorkIsKept(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(
		r.command("echo new > a.txt; await never"),
		limits(work.Limits{Until: time.Now().Add(8 * time.Hour)}),
	)
	r.awaitAgent(id)

	r.clock.Advance(8 * time.Hour)
	assert.Contains(t, run.finish().Limit, "--until")
	assert.Equal(t, wire.StateOpen, r.task(id).State)
	assert.Equal(t, 1, r.keptTasks())
}

func TestUntilAlsoEndsAPause(t *testing.T) {
	r := newRig(t)
	r.setSandbox(brokenSandbox)
	run := r.start(r.command(edit), limits(work.Limits{Until: time.Now().Add(time.Hour)}))
	run.next(work.Paused)

	r.clock.Advance(time.Hour)
	assert.Contains(t, run.finish().Limit, "--until")
}

func TestATaskThatOutrunsItsTimeHasFailed(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command("echo half > a.txt; await never"), limits(work.Limits{TaskTimeout: 2 * time.Minute}))
	r.awaitAgent(id)

	assert.Contains(t, run.nextWhileTimePasses(work.Failed, 5*time.Second).Text, "time limit")
	assert.Contains(t, r.patch(id), "+half")
}

func TestUntilIsReadAsPeopleWriteIt(t *testing.T) {
	now := time.Date(2030, 1, 31, 22, 0, 0, 0, time.FixedZone("", 3600))
	for _, typed := range []string{"07:00", "7:00", " 7 AM", "9h", "2030-02-01 07:00", "2030-02-01T06:00:00Z"} {
		until, err := work.ParseUntil(typed, now)
		require.NoError(t, err, typed)
		assert.Equal(t, 9*time.Hour, until.Sub(now), typed)
	}

	_, err := work.ParseUntil("soon", now)
	assert.ErrorContains(t, err, "07:00")
}

func FuzzParseUntil(f *testing.F) {
	f.Add("23:59")
	f.Add("0001-01-01T00:00:00Z")
	f.Fuzz(func(t *testing.T, typed string) {
		until, err := work.ParseUntil("1"+typed, time.Now())
		assert.NotEqual(t, err == nil, until.IsZero(), "a limit that was given is never read as none")
	})
}
