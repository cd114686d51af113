// Package golden keeps files that are made from the code, such as snapshots and references, current.
package golden

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Check fails unless the file holds the text. With UPDATE_GOLDEN set, as by make generate, it writes the file
// instead.
func Check(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}

	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(committed), text, "%s is out of date: run make generate", path)
}
