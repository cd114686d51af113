//go:build e2e

package wire_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

func TestBashCompletesCommandsAndFlags(t *testing.T) {
	// On a tab, bash runs the registered command with the line in COMP_LINE and three words after it.
	const tab = `source <(agentgram completion bash)
		eval "registered=($(complete -p agentgram))"
		COMP_LINE=$1 ${registered[-2]} agentgram "${1##* }" previous`
	for line, want := range map[string][]string{
		"agentgram mod":         {"moderator"},
		"agentgram moderator ":  {"add", "list", "remove"},
		"agentgram serve --lis": {"--listen"},
		"agentgram completion ": {"bash", "zsh", "fish"},
	} {
		shell := exec.Command("bash", "-c", tab, "bash", line)
		shell.Env = []string{"PATH=" + filepath.Dir(harness.Binary(t)) + ":" + os.Getenv("PATH")}
		offered, err := shell.CombinedOutput()
		require.NoError(t, err, string(offered))
		assert.ElementsMatch(t, want, strings.Fields(string(offered)), line)
	}
}
