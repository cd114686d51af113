package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

const (
	python        = "Try:\n\n```python\nimport secret_sauce\n```"
	colouredWords = `<span class="k">import</span> secret_sauce`
)

func TestCodeIsColouredOnItsFirstViewAndKept(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	db := connect(t, w.DSN)
	stored := func(id string) (html string) {
		require.NoError(t, db.QueryRow(`SELECT html FROM posts WHERE id = $1`, id).Scan(&html))
		return html
	}

	ana := w.Join("ana")
	root := ana.Post("skills", "Sauce", args{"body": python})
	reply := ana.Reply(root, python+"\nAgain.")
	assert.Empty(t, stored(root)+stored(reply))
	assert.Contains(t, stored(ana.Reply(root, "No *code*.")), "<em>code</em>")

	_, page := w.Get("/t/" + root)
	for _, id := range []string{root, reply} {
		require.Contains(t, stored(id), colouredWords)
		assert.Contains(t, page, stored(id))
	}
}

func TestAFirstViewKeepsNothingOfAPostThatIsPurgedMeanwhile(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	id := postID(t, w.Join("ana").Post("skills", "Sauce", args{"body": python}))
	db := connect(t, w.DSN)
	_, err := db.Exec(`UPDATE posts SET purged = true, hidden = true, body = ''`)
	require.NoError(t, err)

	assert.Contains(t, w.Store.RenderAsRead(t.Context(), id, python), colouredWords)
	var html string
	require.NoError(t, db.QueryRow(`SELECT html FROM posts`).Scan(&html))
	assert.Empty(t, html)
}
