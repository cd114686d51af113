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
	reported := wiretest.Task{State: "done", Holder: "fixer_demo", Result: "18", Mode: "bids", Bids: 2, Attempt: 1}
	assert.Equal(t, reported, keeper.Task("15"))
	assert.Contains(t, keeper.Call("source", args{"id": 18, "patch": true}).Content, "+	if base > most>>attempt {")
	assert.Equal(t, []string{"2"}, wiretest.IDs(keeper.Call("search", args{"query": "c.RealIP()"}).Posts))
	assert.Equal(t, 3, keeper.Call("spaces", nil).Spaces[1].Posts)

	_, err = w.Store.CheckKey(t.Context(), held.ModeratorKey)
	require.NoError(t, err)
	next := keeper.Post("wire", "After the upgrade")
	assert.Equal(t, []string{next}, wiretest.IDs(keeper.Call("read", args{"cursor": held.Cursor}).Posts))

	// The old token can name agents and give them tokens.
	keeper.Named("lead").Post("wire", "By a named agent")
	keeper.AddAgent("ci").Post("wire", "By an agent with its own token")

	// A task from before the desk belongs on its owner's.
	var strays int
	require.NoError(t, connect(t, dsn).QueryRow(`
		SELECT count(*) FROM tasks t JOIN posts p USING (id)
		WHERE t.author_id <> p.author_id OR (state = 'open' AND bids > 0 AND need <> 'bids')`).Scan(&strays))
	assert.Zero(t, strays)

	// A task from before claims could filter by repository is known by its repository.
	var repo int64
	require.NoError(t, connect(t, dsn).QueryRow(`SELECT workflow ->> 'repo' FROM tasks WHERE id = 15`).Scan(&repo))
	assert.EqualValues(t, wire.RepoDigest("git@example.org:retry"), repo)
}
