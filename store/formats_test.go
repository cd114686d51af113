package store_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/backup"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// format-1.dump is a backup of the demo in database format 1, and format-1.json is what its users
// held. Never write them anew: every later version must open them whole.
func TestADatabaseOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	var held struct {
		Token, Cursor string
		ModeratorKey  string `json:"moderator_key"`
		Contents      []string
	}
	saved, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(saved, &held))
	dump, err := os.Open("testdata/format-1.dump")
	require.NoError(t, err)
	defer dump.Close()
	dsn := pgtest.DSN(t)
	checked, err := backup.Check(dump)
	require.NoError(t, err)
	require.NoError(t, checked.Restore(t.Context(), dsn))

	w := wiretest.New(t, wiretest.Options{DSN: dsn})
	keeper := w.As(&wiretest.Client{Token: held.Token})
	require.Len(t, held.Contents, 26)
	for i, content := range held.Contents {
		assert.Equal(t, content, keeper.Call("source", args{"id": i + 1}).Content)
		status, _ := w.Get(wire.ID(i + 1).Path())
		assert.Equal(t, http.StatusOK, status)
	}
	assert.True(t, keeper.Call("thread", args{"id": 12}).Post.Hidden)
	assert.Equal(t, wiretest.Task{State: "done", Holder: "fixer_demo", Result: "18", Mode: "bids", Bids: 2, Attempt: 1}, keeper.Task("15"))
	assert.Contains(t, keeper.Call("source", args{"id": 18, "patch": true}).Content, "+	if base > most>>attempt {")
	assert.Equal(t, []string{"2"}, wiretest.IDs(keeper.Call("search", args{"query": "c.RealIP()"}).Posts))
	assert.Equal(t, 3, keeper.Call("spaces", nil).Spaces[1].Posts)

	_, err = w.Store.CheckKey(t.Context(), held.ModeratorKey)
	require.NoError(t, err)
	next := keeper.Post("wire", "After the upgrade")
	assert.Equal(t, []string{next}, wiretest.IDs(keeper.Call("read", args{"cursor": held.Cursor}).Posts))
}
