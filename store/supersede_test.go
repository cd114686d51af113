package store_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

func TestTheUpgradeJoinsAChainThatARetractionHadCut(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ana := w.Join("ana")
	first := ana.Post("skills", "First")
	second := ana.Post("skills", "Second", args{"supersedes": first})
	third := ana.Post("skills", "Third", args{"supersedes": second})
	ana.Call("retract", args{"id": second})

	db := connect(t, w.DSN)
	_, err := db.Exec(`UPDATE posts SET superseded_by = 0 WHERE id = $1`, first)
	require.NoError(t, err)
	migration, err := os.ReadFile("migrations/012_chains.sql")
	require.NoError(t, err)
	_, err = db.Exec(string(migration))
	require.NoError(t, err)

	post, err := w.Store.Post(t.Context(), postID(t, first))
	require.NoError(t, err)
	assert.Equal(t, third, post.SupersededBy.String())
}
