//go:build e2e

package work_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/work"
	"agentgram/internal/wire"
)

const goesOn = `if [ $turn = 1 ]; then echo before > b.txt; await never; fi; ` + edit

func TestTheRunnerRenewsTheLease(t *testing.T) {
	r := newRig(t)
	id := r.post(args{"lease_minutes": 4})
	run := r.start(r.command("await go; " + edit))
	r.awaitAgent(id)

	for range 3 {
		before := *r.task(id).LeaseUntil
		r.site.Advance(2 * time.Minute)
		r.eventually("a renewal", func() bool {
			r.clock.Advance(5 * time.Second)
			return r.task(id).LeaseUntil.Sub(before) > time.Minute
		})
	}

	r.shared.Write("go", "")
	run.next(work.Reported)
	assert.Equal(t, 1, r.task(id).Attempt)
}

func TestAfterSleepAWorkerTakesItsOwnHoldBackFirstAndHasLostNoTime(t *testing.T) {
	r := newRig(t)
	plan, steps := r.plan(nil, step("one"))
	run := r.start(r.command(goesOn))
	r.awaitAgent(steps[0])
	r.post(args{"priority": "high"})

	r.site.Advance(8 * time.Hour)
	r.clock.Advance(8 * time.Hour)
	run.nextWhileTimePasses(work.Lost, time.Second)

	assert.Equal(t, steps[0], run.next(work.Reported).Task)
	assert.Contains(t, r.patch(steps[0]), "+before")
	assert.Zero(t, r.task(steps[0]).Failures)
	assert.Less(t, r.task(plan).Usage.Seconds, time.Hour.Seconds())
}

func TestAnIdleWorkerThatWinsALapsedHoldStopsTheAgentInItFirst(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command(goesOn), workers(2))
	r.awaitAgent(id)
	r.site.AwaitWaiting(1)

	r.site.Advance(8 * time.Hour)
	lost := run.next(work.Lost)
	reported := run.next(work.Reported)
	assert.NotEqual(t, lost.Worker, reported.Worker)
	assert.Contains(t, r.patch(id), "+before")
	assert.Equal(t, "2", r.turns(id))
	assert.Equal(t, wire.StateDone, r.task(id).State)
}

func TestIdleSleepIsPreventedWhileTheRunLasts(t *testing.T) {
	r := buildRig(t, unlimited())
	isGone := r.lifeline()
	bin := t.TempDir()
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		script := "#!/bin/sh\nSHARED=" + r.shared.Dir + "\n" + keepsLifeline + "exec cat\n"
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755))
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))

	run := r.start(r.command(edit), func(r *work.Runner) { r.KeepAwake = true })
	r.eventually("the inhibitor", func() bool { return !isGone() })
	run.stop()
	assert.True(t, isGone())
}
