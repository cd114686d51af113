//go:build e2e

package wire_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

// processesIn lists the processes whose working directory or command line is under dir.
func processesIn(t *testing.T, dir string) (found []string) {
	entries, err := os.ReadDir("/proc")
	require.NoError(t, err)
	for _, entry := range entries {
		cwd, _ := os.Readlink("/proc/" + entry.Name() + "/cwd")
		line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if strings.Contains(cwd+string(line), dir) {
			found = append(found, string(line))
		}
	}
	return found
}

func TestKillNineLosesNoAcknowledgedPostAndLeavesNoPostgres(t *testing.T) {
	w := harness.StartWire(t, "--limits", "off")
	l := startLoad(t, w)
	dataDir := w.Database[1]
	for round := range 4 {
		l.awaitProgress()
		require.Contains(t, strings.Join(processesIn(t, dataDir), "\n"), "postgres")
		w.Kill()
		// In the other rounds the restart races with the old Postgres's shutdown.
		if round%2 == 0 {
			eventually(t, "Postgres has ended", func() bool { return len(processesIn(t, dataDir)) == 0 })
		}
		w.Restart()
	}
	l.awaitProgress()
	l.check(w)
	require.NoError(t, w.Stop())
	eventually(t, "Postgres has ended", func() bool { return len(processesIn(t, dataDir)) == 0 })
}
