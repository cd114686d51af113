//go:build e2e

package land_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/land"
)

// killingGit is git, but its call number $DIE_AT kills the lander that made it. That git goes on, as it would.
const killingGit = `#!/bin/sh
echo >> "$CALLS"
if [ $(wc -l < "$CALLS") = "$DIE_AT" ]; then kill -9 $PPID; fi
exec %s "$@"
`

func TestAKilledLanderLandsEveryStepExactlyOnce(t *testing.T) {
	tm := newTeam(t)
	names := []string{"a", "b", "c", "d"}
	tm.post("true", names...)
	for _, name := range names {
		tm.submit(name, adds(name+".txt", name))
	}

	realGit, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, killingGit, realGit), 0o755))

	self := runnerFor(tm.account).Self
	kills := 0
	for dieAt := 1; ; dieAt += 2 {
		require.Less(t, dieAt, 200)
		lander := exec.Command(self, "land", tm.account.Dirs.State, tm.site.URL, tm.plan.ID.String())
		lander.Dir = tm.Dir
		lander.Env = append(os.Environ(),
			"PATH="+bin+":"+os.Getenv("PATH"),
			"CALLS="+filepath.Join(t.TempDir(), "calls"),
			"DIE_AT="+strconv.Itoa(dieAt))

		output, err := lander.CombinedOutput()
		if err == nil {
			break
		}
		require.EqualError(t, err, "signal: killed", "%s", output)
		kills++
	}

	assert.Greater(t, kills, 10)
	assert.Equal(t, []string{"Do a", "Do b", "Do c", "Do d"}, tm.subjects())
	assert.Equal(t, tm.branch(), tm.Git("branch", "--list", "--format=%(refname:short)", "agentgram/*"))
	for _, name := range names {
		assert.Equal(t, 1, tm.step(name).Attempt)
	}
}

func TestSeveralLandersAtOnceMakeOneSeries(t *testing.T) {
	tm := newTeam(t)
	names := []string{"a", "b", "c", "d"}
	tm.post("true", names...)
	for _, name := range names {
		tm.submit(name, adds(name+".txt", name))
	}

	// The last has another home and no offer, and shares only the repository.
	machines := []*machine{tm.machine, tm.machine, tm.join("ana", tm.Repo)}
	summaries := make([]land.Summary, len(machines))
	var landers sync.WaitGroup
	for i, m := range machines {
		landers.Go(func() {
			var err error
			summaries[i], err = m.lander(land.Options{}).Run(t.Context())
			assert.NoError(t, err)
		})
	}
	landers.Wait()

	assert.Equal(t, []string{"Do a", "Do b", "Do c", "Do d"}, tm.subjects())
	for _, summary := range summaries {
		assert.True(t, summary.Done)
		assert.Equal(t, tm.branch(), summary.Branch)
		assert.Equal(t, tm.Git("rev-parse", tm.branch()), summary.End)
	}
}

func TestALanderOutlastsItsWire(t *testing.T) {
	tm := newTeam(t)
	tm.post("", "a", "b")
	next, end := tm.follow(land.Options{Follow: true})
	tm.submit("a", adds("a.txt", "a"))
	next(land.Landed)

	tm.site.Stop()
	next(land.Paused)
	tm.site.Restart()
	tm.agent.Close()
	tm.submit("b", adds("b.txt", "b"))
	assert.True(t, end().Done)
}
