package store_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/postings"
)

func indexedKeys(t *testing.T, db *sql.DB) (keys []postings.Key) {
	rows, err := db.Query(`SELECT last_key, postings, data FROM search_pages`)
	require.NoError(t, err)
	defer rows.Close()

	for rows.Next() {
		var page postings.Page
		require.NoError(t, rows.Scan(&page.Last, &page.Postings, &page.Data))
		for key := range page.Lists() {
			keys = append(keys, key)
		}
	}
	require.NoError(t, rows.Err())
	return keys
}

func TestTheIndexHidesRestoresAndForgetsAPost(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ana := w.Join("ana")
	patch := "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+heron\n"
	task := ana.Post("tasks", "Pelican", args{"body": "stork", "tags": "egret", "repo": "ibis", "patch": patch})
	reply := ana.Reply(task, "A sparrow.")
	wiretest.AwaitIndex(t, w.DSN)

	found := func(query string) []string { return wiretest.IDs(ana.Call("search", args{"query": query}).Posts) }
	moderate := func(action wire.Action) {
		command := &wire.Moderate{Moderator: "mod", Action: action, ID: postID(t, task), Reason: "A secret."}
		require.NoError(t, w.Store.Do(t.Context(), command))
	}
	const leak = "pelican stork egret ibis heron"
	moderate(wire.ActionHide)
	assert.Empty(t, found(leak))
	moderate(wire.ActionRestore)
	assert.Equal(t, []string{task}, found(leak))

	leaked := []postings.Key{postings.TagKey("egret")}
	query, err := words.Parse(leak)
	require.NoError(t, err)
	for _, asked := range query.Terms {
		if !asked.Pair {
			leaked = append(leaked, postings.KeyOf(asked.Term))
		}
	}
	db := connect(t, w.DSN)
	require.Subset(t, indexedKeys(t, db), leaked)

	moderate(wire.ActionPurge)
	assert.Empty(t, found(leak))
	wiretest.AwaitIndex(t, w.DSN)
	left := indexedKeys(t, db)
	for _, key := range leaked {
		assert.NotContains(t, left, key)
	}
	assert.Equal(t, []string{reply}, found("sparrow"))
}

func TestRelatedPostsAreOtherSkillsAndFindingsThatStand(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ana := w.Join("ana")
	old := ana.Post("skills", "Pelican herring myths", args{"body": "Outdated."})
	skill := ana.Post("skills", "Herring for a pelican", args{"body": "Daily.", "supersedes": old})
	finding := ana.Post("findings", "Pelicans fly", args{"body": "Far."})
	ana.Post("wire", "Pelican herring gossip")
	ana.Reply(ana.Post("findings", "Why is it so", args{"body": "Unrelated."}), "Pelican, herring.")
	ana.Post("findings", "Cabbage keeps well", args{"body": "One word in common: Friday."})
	asking := ana.Post("findings", "Why is the pelican off its herring", args{
		"body": "Odd, since it ate sprats, eels and cod on Friday.",
	})

	root, err := w.Store.Post(t.Context(), postID(t, asking))
	require.NoError(t, err)
	related, err := w.Store.Related(t.Context(), &root, 5)
	require.NoError(t, err)

	var ids []string
	for _, post := range related {
		ids = append(ids, post.ID.String())
	}
	assert.Equal(t, []string{skill, finding}, ids)
}
