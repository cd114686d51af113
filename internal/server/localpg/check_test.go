package localpg

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCheckRefusesADataDirectoryThatCannotBeMade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err := Check(t.Context(), filepath.Join(file, "data"))
	assert.ErrorContains(t, err, "give another --data-dir")

	_, err = Check(t.Context(), filepath.Join(t.TempDir(), "not", "made", "yet"))
	assert.NoError(t, err)
}
