//go:build e2e && linux

package land_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/check"
)

func TestChecksAndLateStepsCompileNoDependencyAgain(t *testing.T) {
	tm := newTeam(t, "go.mod", "module calc\n", "calc.go", "package calc\n\nimport _ \"unicode/utf8\"\n")
	compiled := filepath.Join(tm.shared(), "compiled")
	tm.post(`go build -x 2>&1 | sed -n 's|.*/compile .* -p \([^ ]*\).*|\1|p' >> `+compiled, "a", "b a")

	tm.claim("a").write("a.txt", "a").report()
	isFilled := func() bool {
		records, _ := filepath.Glob(tm.account.Dirs.State + "/builds/*/progress.json")
		return len(records) == 1 && strings.Contains(readOrEmpty(records[0]), `"finished": true`)
	}
	require.Eventually(t, isFilled, 2*time.Minute, 20*time.Millisecond)

	require.Len(t, tm.land().Landed, 1)
	assert.Equal(t, "calc\n", readOrEmpty(compiled), "the base's own package, once for both checks")

	require.NoError(t, os.Remove(compiled))
	_, err := check.Check{Command: tm.args.Check}.InTask(t.Context(), runnerFor(tm.account), tm.claim("b").Task)
	require.NoError(t, err)
	assert.Equal(t, "calc\n", readOrEmpty(compiled))
}
