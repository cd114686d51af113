//go:build e2e

package work_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/work"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/wire"
)

const brokenSandbox = "#!/bin/sh\necho 'no way in' >&2; exit 1\n"

// assertNothingSpent is for a step that was reported after a fault.
func (r *rig) assertNothingSpent(id wire.ID) {
	r.t.Helper()
	task := r.task(id)
	assert.Equal(r.t, 1, task.Attempt)
	assert.Zero(r.t, task.Failures)
	assert.Contains(r.t, r.patch(id), "+new")
}

func TestWithNoSandboxNothingIsClaimedUntilThereIsOne(t *testing.T) {
	r := newRig(t)
	id := r.post()
	r.setSandbox(brokenSandbox)
	run := r.start(r.command(edit))

	assert.Contains(t, run.next(work.Paused).Text, "no way in")
	assert.Zero(t, r.task(id).Attempt)

	r.setSandbox(withoutProbe)
	run.nextWhileTimePasses(work.Resumed, time.Second)
	run.next(work.Reported)
	r.assertNothingSpent(id)
	assert.Len(t, run.all(work.Paused), 1)
}

func TestASandboxThatBreaksInTheMiddleIsNotTheStepsFault(t *testing.T) {
	for name, agent := range map[string]string{
		"the agent fails": `echo new > a.txt; [ $turn = 2 ] || { await go; exit 1; }`,
		"the agent ends":  `echo new > a.txt; await go`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			plan, steps := r.plan(args{"check": "true"}, step("one"))
			run := r.start(r.command(agent), filter(work.Filter{Plan: plan}))
			r.awaitAgent(steps[0])

			r.setSandbox(brokenSandbox)
			r.shared.Write("go", "")
			assert.Equal(t, steps[0], run.next(work.Paused).Task)

			r.setSandbox(withoutProbe)
			run.nextWhileTimePasses(work.Reported, 100*time.Millisecond)
			r.assertNothingSpent(steps[0])
			assert.Empty(t, run.all(work.Refused))
		})
	}
}

func TestALoginAQuotaOrANetworkThatIsGonePausesWithTheHoldKept(t *testing.T) {
	for status, reason := range map[int]string{401: "no login", 429: "no quota", 503: "no network"} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			plan, steps := r.plan(nil, step("one"))
			script := `if [ $turn = 1 ]; then use_tool; fi
				if [ $turn -lt 4 ]; then refuse %d; exit 0; fi
				[ $resumed ] && echo new > a.txt; finish Done.`
			run := r.start(r.claude(fmt.Sprintf(script, status)), filter(work.Filter{Plan: plan}))

			assert.Contains(t, run.next(work.Paused).Text, reason)
			run.nextWhileTimePasses(work.Reported, time.Second)
			r.assertNothingSpent(steps[0])
			assert.Len(t, run.all(work.Paused), 1)
			assert.Len(t, run.all(work.Resumed), 1)
		})
	}
}

// outOfQuota is a client whose first turn finds its quota used up until the given time.
func outOfQuota(until time.Time) string {
	return fmt.Sprintf(`if [ $turn = 1 ]; then
		echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'; refuse 429; exit
	fi; echo new > a.txt; finish Done.`, until.Unix())
}

func TestAQuotaIsWaitedForUntilItsResetAndThatTimeIsNotTheTasks(t *testing.T) {
	r := newRig(t)
	id := r.post()
	reset := time.Now().Add(20 * time.Minute).Truncate(time.Second)
	run := r.start(r.claude(outOfQuota(reset)), limits(work.Limits{TaskTimeout: 10 * time.Minute}))

	assert.True(t, reset.Equal(run.next(work.Paused).Until))
	resumed := run.nextWhileTimePasses(work.Resumed, 5*time.Second)
	assert.False(t, resumed.Time.Before(reset))
	run.next(work.Reported)
	r.assertNothingSpent(id)
}

func TestAnotherAccountsTaskDoesNotWaitHoursForThisMachine(t *testing.T) {
	r := newRig(t)
	id := r.postAs(r.site.Join("ben"))
	run := r.start(r.claude(outOfQuota(time.Now().Add(5*time.Hour))), filter(work.Filter{Authors: []string{"ben"}}))

	run.next(work.Released)
	run.next(work.Paused)
	assert.Equal(t, wire.StateOpen, r.task(id).State)

	r.clock.Advance(5 * time.Hour)
	assert.Equal(t, id, run.next(work.Reported).Task)
}

func TestAFolderThatCannotBeWrittenPausesBeforeAnyClaim(t *testing.T) {
	r := newRig(t)
	id := r.post()
	obstacle := r.membership.Dirs.State + "/work"
	require.NoError(t, os.MkdirAll(r.membership.Dirs.State, 0o700))
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	run := r.start(r.command(edit))

	assert.Contains(t, run.next(work.Paused).Text, obstacle)
	assert.NoDirExists(t, worktree.Path(r.project.Dir, id.String()))

	require.NoError(t, os.Remove(obstacle))
	run.nextWhileTimePasses(work.Reported, 100*time.Millisecond)
	r.assertNothingSpent(id)
}

func TestAWireThatIsAwayIsWaitedFor(t *testing.T) {
	r := newRig(t)
	id := r.post()
	r.site.Stop()
	run := r.start(r.command("await go; " + edit))
	assert.Contains(t, run.next(work.Paused).Text, "is away")

	r.site.Restart()
	run.nextWhileTimePasses(work.Resumed, time.Second)
	r.awaitAgent(id)

	r.site.Stop()
	r.shared.Write("go", "")
	assert.Equal(t, id, run.next(work.Paused).Task)

	r.site.Restart()
	run.nextWhileTimePasses(work.Reported, 100*time.Millisecond)
	r.assertNothingSpent(id)
	assert.Equal(t, "1", r.turns(id))
}

func TestOnlyAClientsFinalEventDecides(t *testing.T) {
	const done = `echo new > a.txt; finish Done.`
	for name, c := range map[string]struct {
		script string
		end    work.Kind
	}{
		"it exits 0 after an error": {"use_tool; refuse 400; exit 0", work.Failed},
		"it exits 1 after a result": {done + "; exit 1", work.Reported},
		"it hangs after its result": {done + "; await never", work.Reported},
		"it goes silent":            {`[ $resumed ] || { use_tool; await never; }; ` + done, work.Reported},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			id := r.post()
			client := r.claude(c.script)
			client.Linger = 100 * time.Millisecond
			if name == "it goes silent" {
				client.Silence = 2 * time.Second
			}

			r.start(client).next(c.end)
			assert.Equal(t, 1, r.task(id).Attempt)
		})
	}
}

func TestTheNetworkIsOpenOnlyToTheOwnersOwnTasksAndTheirChecks(t *testing.T) {
	r := newRig(t)
	// git is the one client that every machine here has, and the test's own wire is all that it reaches for.
	reach := "git ls-remote " + r.site.URL + "/none 2>&1 | grep -q 'not found'"
	agent := r.command("echo new > a.txt; if " + reach + "; then echo open; else echo closed; fi")
	both := filter(work.Filter{Authors: []string{"ana", "ben"}})

	r.post(args{"check": "! " + reach})
	run := r.start(agent, both)
	assert.Equal(t, "closed", run.next(work.Reported).Text)
	run.stop()

	r.post(args{"check": reach})
	r.postAs(r.site.Join("ben"), args{"check": "! " + reach})
	run = r.start(agent, both, func(r *work.Runner) { r.Network = true })
	assert.Equal(t, "open", run.next(work.Reported).Text)
	assert.Equal(t, "closed", run.next(work.Reported).Text)
}
