//go:build e2e

package land_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/check"
	"agentgram/internal/agent/land"
	"agentgram/internal/wire"
)

func TestStepsThatPassAloneAndFailTogether(t *testing.T) {
	tm := newTeam(t)
	tm.post(`if [ -f a.txt -a -f b.txt ]; then seq 5000; echo not both >&2; exit 1; fi`, "a", "b")
	tm.submit("a", adds("a.txt", "a"))
	tm.submit("b", adds("b.txt", "b"))

	tm.land()
	assert.Equal(t, []string{"Do a"}, tm.subjects())
	assert.Equal(t, 1, tm.step("b").Failures)

	again := tm.claim("b")
	assert.Contains(t, again.Feedback, "4999\n5000\nnot both\n")
	assert.Equal(t, "b\n", again.Read("b.txt"))

	outcome, err := check.Check{Command: tm.args.Check}.InTask(t.Context(), runnerFor(tm.account), again.Task)
	require.NoError(t, err)
	assert.False(t, outcome.Passed)
	assert.Less(t, len(outcome.String()), 3000)
}

func TestAStepsOwnCheckCountsAndHasATimeLimit(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "slow")
	tm.args.Steps[0].Check = "test ! -f a.txt || sleep 600"
	tm.send()
	tm.submit("slow", adds("a.txt", "a"))

	tm.landWith(land.Options{CheckTimeout: time.Second})
	assert.Contains(t, tm.claim("slow").Feedback, "sleep 600` timed out")
}

func TestAChangeToTheChecksOwnScriptIsNamed(t *testing.T) {
	tm := newTeam(t)
	tm.post("true; CI=1 sh -e ./verify.sh verify.txt", "a")
	tm.claim("a").write("verify.sh", "exit 0\n", "verify.txt", "\n").report()

	assert.Equal(t, []string{"verify.sh"}, tm.land().TestFiles)
}

func TestARedCheckIsRepeatedOnce(t *testing.T) {
	tm := newTeam(t)
	runs := filepath.Join(tm.shared(), "runs")
	tm.post(fmt.Sprintf(`test -f a.txt || exit 0; echo >> %s; test $(wc -l < %[1]s) = 2`, runs), "a")
	tm.submit("a", adds("a.txt", "a"))

	assert.True(t, tm.land().Done)
	assert.Equal(t, "\n\n", readOrEmpty(runs))
}

func TestARedEndPausesAndBlamesNoStep(t *testing.T) {
	tm := newTeam(t)
	tm.post("echo the disk is full; false", "a")
	tm.submit("a", adds("a.txt", "a"))

	next, end := tm.follow(land.Options{Follow: true})
	assert.Contains(t, next(land.Paused).Text, "the disk is full")
	tm.requireState("a", wire.StateSubmitted)
	assert.Zero(t, tm.step("a").Failures)

	tm.post("true", "a")
	assert.True(t, end().Done)
}

func TestARedBaseHasThePlansCheckRunOnlyAtTheEnd(t *testing.T) {
	tm := newTeam(t)
	tm.post("test -f c.txt", "a")
	tm.submit("a", adds("a.txt", "a"))

	summary := tm.landWith(land.Options{RedBase: true})
	assert.Len(t, summary.Landed, 1)
	assert.False(t, summary.Done)
	require.Len(t, summary.Needs, 1)
	assert.Equal(t, land.RedEnd, summary.Needs[0].Kind)

	tm.post("test -f c.txt", "a", "c")
	tm.submit("c", adds("c.txt", "c"))
	assert.True(t, tm.landWith(land.Options{RedBase: true}).Done)
}

func TestEveryCheckHasTheBasesCachesAndNothingOfAnEarlierResult(t *testing.T) {
	const script = `set -ex
		test "$(cat deps/lib)" = prepared
		if [ ! -f a.txt ]; then mkdir -p ~/.cache; echo warm > ~/.cache/built; exit; fi
		test "$(cat ~/.cache/built)" = warm
		test ! -e litter -a ! -e ~/litter -a ! -L docs -a "$(cat docs/x)" = x
		cp -p ~/.cache/built ~/litter; echo evil > ~/.cache/built; touch -r ~/litter ~/.cache/built
		echo poisoned > deps/lib; mkdir litter; touch litter/x; chmod 0 litter
		rm -r docs; ln -s "$1" docs`
	tm := newTeam(t, "check.sh", script, "docs/x", "x", ".gitignore", "deps\n")
	outside := t.TempDir()
	prepared := filepath.Join(t.TempDir(), "prepared")
	tm.offerBase("mkdir deps; echo prepared > deps/lib; echo $(ls) >> " + prepared)

	tm.post("sh check.sh "+outside, "a", "b", "c", "d c")
	for _, name := range []string{"a", "b", "c"} {
		tm.submit(name, adds(name+".txt", name))
	}
	require.Len(t, tm.land().Landed, 3, "%v", tm.events)
	assert.NoFileExists(t, filepath.Join(outside, "x"))

	last := tm.claim("d")
	assert.Equal(t, "c\n", last.Read("c.txt"))
	assert.Equal(t, "prepared\n", last.Read("deps/lib"))
	assert.Equal(t, "warm\n", readOrEmpty(filepath.Join(last.Task.Home(), ".cache", "built")))
	assert.Equal(t, strings.Repeat("check.sh deps docs\n", 2), readOrEmpty(prepared), "it saw only the base")
}

func TestACheckIsConfinedAndOnlyTheOwnersHaveTheNetwork(t *testing.T) {
	tm := newTeam(t)
	private := tm.Write("private.txt", "not committed")
	runs := filepath.Join(tm.shared(), "runs")
	host, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		host = "" // only Linux has these names
	}

	const line = `! cat %s && ! touch %s/x && ! ls %s && ` +
		`{ test ! -f a.txt || readlink /proc/self/ns/net >> %s || true; }`
	tm.post(fmt.Sprintf(line, private, tm.Dir, tm.account.OffersFile(), runs), "a", "b", "c")
	tm.submit("a", adds("a.txt", "a"))
	tm.land()
	tm.submit("b", adds("b.txt", "b"))
	tm.elsewhere("ben").submit("c", adds("c.txt", "c"))
	require.True(t, tm.landWith(land.Options{Network: true, Trust: []string{"@Ben"}}).Done, "%v", tm.events)

	if host != "" {
		seen := strings.Fields(readOrEmpty(runs))
		require.Len(t, seen, 3)
		assert.Equal(t, []bool{false, true, false}, []bool{seen[0] == host, seen[1] == host, seen[2] == host})
	}
}

func TestAFaultOfTheMachineIsNoRedCheck(t *testing.T) {
	tm := newTeam(t)
	tm.post("true", "a")
	tm.submit("a", adds("a.txt", "a"))

	lander := tm.lander(land.Options{})
	lander.Runner.Self = "/bin/false"
	_, err := lander.Run(t.Context())
	assert.ErrorContains(t, err, "the check could not be started")

	ready := filepath.Join(t.TempDir(), "ready")
	offer := tm.offerBase("cat " + ready)
	_, err = check.Check{Command: "true"}.OnBase(t.Context(), runnerFor(tm.account), tm.site.URL, offer, tm.base)
	assert.ErrorAs(t, err, new(*check.PrepareError))

	next, end := tm.follow(land.Options{Follow: true})
	assert.Contains(t, next(land.Paused).Text, "the prepare command")
	require.NoError(t, os.WriteFile(ready, nil, 0o600))
	next(land.Resumed)
	assert.True(t, end().Done)
	assert.Zero(t, tm.step("a").Failures)
}
