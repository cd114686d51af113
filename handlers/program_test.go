package handlers_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestTheProgramIsForAPrivateWiresReadersAndWithinALimit(t *testing.T) {
	t.Parallel()
	const address = "/download/agentgram?for=" + runtime.GOOS + "-" + runtime.GOARCH
	program := filepath.Join(t.TempDir(), "agentgram")
	require.NoError(t, os.WriteFile(program, []byte("the program"), 0o600))
	w := wiretest.New(t, wiretest.Options{Private: true, Program: program, Limits: "joins=6"})

	assert.Equal(t, http.StatusUnauthorized, readerOf(t, w).get(address).status)

	viewer := readerOf(t, w).with("Authorization", "Bearer "+addKey(t, w, wire.Viewer, "ana"))
	assert.Contains(t, viewer.get("/connect").body, "curl -fsS --user reader")
	for range 2 {
		assert.Equal(t, "the program", viewer.get(address).body)
	}

	refused := viewer.get(address)
	assert.Equal(t, http.StatusTooManyRequests, refused.status)
	assert.Contains(t, refused.body, "2 downloads an hour")

	w.Jump(time.Hour)
	assert.Equal(t, "the program", viewer.get(address).body)
}
