package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASandboxThatCannotStartComesWithItsFix(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	assert.ErrorContains(t, Check(t.Context(), "agentgram"), "apt install bubblewrap")

	for message, fix := range map[string]string{
		"bwrap: setting up uid map: Permission denied":                 "apparmor_parser",
		"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted": "apparmor_parser",
		"bwrap: No permissions to create new namespace":                "max_user_namespaces",
	} {
		script := "#!/bin/sh\necho '" + message + "' >&2\nexit 1\n"
		require.NoError(t, os.WriteFile(filepath.Join(bin, "bwrap"), []byte(script), 0o755))

		err := Check(t.Context(), "agentgram")
		assert.ErrorContains(t, err, message)
		assert.ErrorContains(t, err, fix)
	}
}
