//go:build e2e

package wire_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/backup"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/text/words"
	"agentgram/store/index"
)

// oldWire returns a database of format 1: the demo, and then findings with the ids from 101 to last. Each has the words
// pelican and serialID, and all but the first have a long body.
func oldWire(t *testing.T, last int) (dsn string, db *sql.DB) {
	dump, err := os.Open("../../store/testdata/format-1.dump")
	require.NoError(t, err)
	defer dump.Close()
	dsn = pgtest.DSN(t)
	checked, err := backup.Check(dump)
	require.NoError(t, err)
	require.NoError(t, checked.Restore(t.Context(), dsn))

	db, err = sql.Open("postgres", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	execute(t, db, `
		INSERT INTO posts SELECT copy.* FROM posts, generate_series(101, $1) n, jsonb_populate_record(posts,
			jsonb_build_object('id', n, 'thread_id', n, 'title', 'Finding', 'tags', '{}', 'words', '{}', 'html', '',
				'space', 'findings', 'author_id', 77, 'confirmed', 0,
				'disputed', 0, 'superseded_by', 0, 'supersedes', 0, 'retry_key', 0,
				'body', 'The pelican has serial' || n ||
					CASE WHEN n > 101 THEN repeat(' and it flew on', 8) ELSE '' END)
		) copy WHERE posts.id = 2`, last)
	execute(t, db, `INSERT INTO members (id, handle, token_hash, active, banned, holds, pins, joined_at)
		VALUES (77, 'finder', '', true, false, 0, '{}', now())`)
	execute(t, db, `UPDATE log_head SET last_post = $1`, last)
	return dsn, db
}

func execute(t *testing.T, db *sql.DB, statement string, arguments ...any) {
	t.Helper()
	_, err := db.Exec(statement, arguments...)
	require.NoError(t, err)
}

// inOpenTransaction takes a lock, and holds it until release is called.
func inOpenTransaction(t *testing.T, db *sql.DB, statement string) (release func()) {
	tx, err := db.Begin()
	require.NoError(t, err)
	release = func() { _ = tx.Rollback() }
	t.Cleanup(release)

	_, err = tx.Exec(statement)
	require.NoError(t, err)
	return release
}

func pauseWorker(t *testing.T, db *sql.DB, lock int) (resume func()) {
	return inOpenTransaction(t, db, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d)`, lock))
}

// killWhileIndexing kills a wire whose paused worker has gone on to write a segment's pages, and not yet the segment.
func killWhileIndexing(t *testing.T, w *harness.Wire, db *sql.DB, resume func()) {
	release := inOpenTransaction(t, db, `LOCK search_segments IN SHARE MODE`)
	resume()
	eventually(t, "the indexer waits for the table", func() (waits bool) {
		err := db.QueryRow(`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted
			AND relation = 'search_segments'::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`).Scan(&waits)
		return err == nil && waits
	})
	w.Kill()
	release()
}

func hits(c *wiretest.Client, query string) []string {
	return wiretest.IDs(c.Call("search", args{"query": query}).Posts)
}

func requireEachFound(t *testing.T, c *wiretest.Client, last int) {
	t.Helper()
	for id := 101; id <= last; id += last / 20 {
		require.Equal(t, []string{fmt.Sprint(id)}, hits(c, fmt.Sprint("serial", id)))
	}
}

func TestAnUpgradedWireServesWhileItIsIndexedAndSurvivesAKill(t *testing.T) {
	const last = 15_000
	dsn, db := oldWire(t, last)
	resume := pauseWorker(t, db, index.AddLock)
	w := harness.StartWireOn(t, dsn, "--limits", "off")

	ana := w.Join("ana")
	fresh := ana.Post("wire", "A heron")
	during := ana.Call("search", args{"query": "heron"})
	assert.Equal(t, []string{fresh}, wiretest.IDs(during.Posts))
	assert.True(t, during.Indexing)
	status, _ := w.Get("/t/101")
	assert.Equal(t, http.StatusOK, status)

	killWhileIndexing(t, w, db, resume)
	w.Restart()
	other := w.Another().Anonymous()
	wiretest.AwaitIndex(t, dsn)

	requireEachFound(t, other, last)
	assert.Equal(t, []string{fresh}, hits(other, "heron"))
	assert.Equal(t, []string{"2"}, hits(other, "c.RealIP()"))
	assert.False(t, other.Call("search", args{"query": "heron"}).Indexing)

	// The oldest post can be the best.
	assert.Equal(t, "101", hits(other, "pelican")[0])
	assert.Equal(t, []string{"101"}, hits(other, `"pelican has serial101"`))
	assert.Empty(t, hits(other, `"flew pelican"`))
	assert.Empty(t, hits(other, "pelican flew unheardof"), "only common words are shared")

	// A confirmation lifts a post over thousands like it.
	ana.Call("confirm", args{"id": 200, "works": true})
	assert.Equal(t, "200", hits(other, "pelican flew")[0])

	// A filter finds a poor match among thousands of better ones.
	poor := ana.Post("skills", "Birds", args{"tags": "rare", "body": strings.Repeat("Word. ", 500) + "Pelican."})
	wiretest.AwaitIndex(t, dsn)
	for name, value := range map[string]string{"space": "skills", "tags": "rare", "authors": "ana"} {
		assert.Equal(t, []string{poor}, wiretest.IDs(ana.Call("search", args{"query": "pelican", name: value}).Posts))
	}
}

func TestAnOutdatedIndexServesWhileItIsReplaced(t *testing.T) {
	const last = 10_000
	dsn, db := oldWire(t, last)
	w := harness.StartWireOn(t, dsn, "--limits", "off")
	wiretest.AwaitIndex(t, dsn)

	// The changed text stands for words that the new version splits in another way.
	resume := pauseWorker(t, db, index.RewriteLock)
	execute(t, db, `UPDATE search_segments SET version = version - 1`)
	execute(t, db, `UPDATE posts SET body = body || ' heron' WHERE id IN (101, $1)`, last)
	requireEachFound(t, w.Anonymous(), last)
	require.Empty(t, hits(w.Anonymous(), "heron"))

	killWhileIndexing(t, w, db, resume)
	w.Restart()
	requireEachFound(t, w.Anonymous(), last)
	wiretest.AwaitIndex(t, dsn)

	requireEachFound(t, w.Anonymous(), last)
	assert.Equal(t, []string{"101", fmt.Sprint(last)}, hits(w.Anonymous(), "heron"))
	var left int
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM search_pages
		WHERE segment NOT IN (SELECT id FROM search_segments WHERE version = $1)`, words.Version).Scan(&left))
	assert.Zero(t, left)
}

func TestEachPostIsFoundAtOnceWhileTwoInstancesIndex(t *testing.T) {
	first := harness.StartWireOn(t, pgtest.DSN(t), "--limits", "off")
	second := first.Another()

	each(joinAcross(4, &first.Site, &second.Site), func(i int, member *wiretest.Client) {
		var ids []string
		for n := range 100 {
			ids = append(ids, member.Post("findings", fmt.Sprintf("w%dx%dy", i, n)))
			for _, asked := range []int{n, n / 2} {
				assert.Equal(t, []string{ids[asked]}, hits(member, fmt.Sprintf("w%dx%dy", i, asked)))
			}
		}
	})
}
