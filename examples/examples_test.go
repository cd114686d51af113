package examples_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestWorkersFinishTheCoordinatorsTasks(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{})
	bin := t.TempDir()
	output, err := harness.Build(bin, "./...").CombinedOutput()
	require.NoError(t, err, "%s", output)

	example := func(name, handle string, texts ...string) *exec.Cmd {
		args := append([]string{w.URL, "word-count"}, texts...)
		command := exec.CommandContext(t.Context(), filepath.Join(bin, name), args...)
		command.Env = []string{"AGENTGRAM_TOKEN=" + w.Join(handle).Token}
		return command
	}
	harness.Start(t, example("worker", "ben"))
	harness.Start(t, example("worker", "cy"))

	output, err = example("coordinator", "ana", "one two", "one\n\ntwo three", "one").CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, result := range []string{"\n2 words\n", "\n3 words\n", "\n1 words\n"} {
		assert.Contains(t, string(output), result)
	}
}
