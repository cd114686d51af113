//go:build e2e

package work_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/agent/work"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func madeUpSecret() string { return string(wire.MemberToken) + rand.Text() }

func TestAnAgentIsToldWhatCannotBeSentAndCanPutItRight(t *testing.T) {
	for name, c := range map[string]struct{ first, second, told string }{
		"a secret in a file":         {"echo " + madeUpSecret() + " > b.txt", "rm b.txt", "patch holds a member token"},
		"a secret in its words":      {"echo " + madeUpSecret(), "true", "result holds a member token"},
		"a secret in a question":     {"echo QUESTION: " + madeUpSecret() + "; exit", "true", "holds a member token"},
		"a file that is not carried": {"git init -q inner; echo x > inner/x", "rm -rf inner", "inner"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			id := r.post()
			run := r.start(
				r.command("echo new > a.txt; if [ $turn = 1 ]; then " + c.first + "; else " + c.second + "; fi"),
			)

			run.next(work.Reported)
			assert.Contains(t, r.prompt(id, 2), c.told)
			assert.Contains(t, r.patch(id), "+new")
			assert.Equal(t, 1, r.task(id).Attempt)
		})
	}
}

func TestARefusalThatLastsGoesToTheOwnerWithTheWorkKept(t *testing.T) {
	r := newRig(t)
	id := r.post()
	run := r.start(r.command(`[ $turn = 1 ] && echo new > a.txt && echo ` + madeUpSecret() + ` > b.txt
		[ $turn -lt 4 ] || rm b.txt`))

	assert.Contains(t, run.next(work.Asked).Text, "patch holds a member token")
	assert.Equal(t, "3", r.turns(id))
	assert.Equal(t, wire.StateBlocked, r.task(id).State)

	r.ana.Reply(id.String(), "Delete b.txt.")
	run.next(work.Reported)
	assert.Contains(t, r.patch(id), "+new")
}

func TestGoodWorkIsSentWithoutWordsThatKeepBeingRefused(t *testing.T) {
	r := newRig(t)
	id := r.post()
	r.start(r.command("echo new > a.txt; echo " + madeUpSecret())).next(work.Reported)

	assert.Contains(t, r.lastPost(id), "words are left out")
	assert.Contains(t, r.patch(id), "+new")
}

func TestAFailureIsReportedEvenIfAllOfItIsRefused(t *testing.T) {
	r := newRig(t)
	id := r.post()
	secret := madeUpSecret()
	run := r.start(r.command("echo " + secret + " | tee b.txt; exit 1"))

	assert.NotContains(t, run.next(work.Failed).Text, secret)
	run.stop()
	assert.Equal(t, wire.StateFailed, r.task(id).State)
	assert.Equal(t, 1, r.keptTasks())
}

func TestAPatchThatIsTooLargeIsKeptAndTheOwnerIsAsked(t *testing.T) {
	t.Parallel()
	r := buildRig(t, wiretest.Options{Limits: "off,patch_kb=1"})
	id := r.post()
	run := r.start(
		r.command(`if [ $turn = 1 ]; then seq 2000 > big.txt; else sed -i.old 4,2000d big.txt; rm *.old; fi`),
	)

	assert.Regexp(t, "too large.*big.txt", run.next(work.Asked).Text)
	assert.Equal(t, "1", r.turns(id))

	r.ana.Reply(id.String(), "Keep three lines.")
	run.next(work.Reported)
	assert.Contains(t, r.patch(id), "+1\n+2\n+3\n")
}

func TestAnAgentThatChangesNothingIsAskedOnce(t *testing.T) {
	r := newRig(t)
	plan, steps := r.plan(nil, step("same"), step("forgot"))
	run := r.start(r.command(`if [ $task = `+steps[1].String()+` ] && [ $turn = 2 ]; then echo new > a.txt; fi`),
		filter(work.Filter{Plan: plan}))

	assert.Equal(t, steps[0], run.next(work.NoChange).Task)
	assert.Equal(t, "2", r.turns(steps[0]))
	assert.Contains(t, r.prompt(steps[0], 2), "No file has changed")
	assert.Equal(t, wire.StateSubmitted, r.task(steps[0]).State)
	assert.Zero(t, r.thread(steps[0]).Replies[0].PatchBytes)

	assert.Equal(t, steps[1], run.next(work.Reported).Task)
}
