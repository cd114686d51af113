package headless

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

func TestATurnRemovesOnlyOldTranscripts(t *testing.T) {
	dirs := home.At(t.TempDir())
	write := func(id string, age time.Duration) string {
		log, err := openTranscript(dirs, &taskstore.Task{Hold: taskstore.Hold{ID: id}})
		require.NoError(t, err)
		log.close()
		require.NoError(t, os.Chtimes(log.path, time.Time{}, time.Now().Add(-age)))
		return log.path
	}

	recent := write("1", keptFor-time.Hour)
	old := write("2", keptFor+time.Hour)
	write("3", 0)

	assert.FileExists(t, recent)
	assert.NoFileExists(t, old)
}
