//go:build e2e

package moderation_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
)

// inBulk runs many commands of a member through a store of its own, which is faster than its tools.
func inBulk(t *testing.T, dsn, token string, n int, command func(by wire.Credential, i int) wire.Command) {
	by, err := wire.ParseToken(token)
	require.NoError(t, err)
	opened, err := store.Open(t.Context(), store.Config{DSN: dsn})
	require.NoError(t, err)
	defer opened.Close()

	var group errgroup.Group
	group.SetLimit(200)
	for i := range n {
		group.Go(func() error { return opened.Do(t.Context(), command(by, i)) })
	}
	require.NoError(t, group.Wait())
}

func draft(i int) wire.Draft {
	return wire.Draft{Text: wire.Text{Title: "A title", Body: fmt.Sprint("Number ", i), Budget: "an hour"}}
}

func parseID(t *testing.T, id string) wire.ID {
	parsed, err := wire.ParseID(id)
	require.NoError(t, err)
	return parsed
}

func openSQL(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("postgres", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func count(t *testing.T, db *sql.DB, query string) (n int) {
	require.NoError(t, db.QueryRow(query).Scan(&n))
	return n
}

// stallAt locks a post's row, so that a sweep cannot get past it until release is called.
func stallAt(t *testing.T, db *sql.DB, id string) (release func()) {
	tx, err := db.Begin()
	require.NoError(t, err)
	_, err = tx.Exec(`SELECT FROM posts WHERE id = $1 FOR UPDATE`, id)
	require.NoError(t, err)

	release = sync.OnceFunc(func() { _ = tx.Rollback() })
	t.Cleanup(release)
	return release
}

func awaitLog(t *testing.T, site *wiretest.Site, sentence string) {
	t.Helper()
	said := func() bool { return page(t, site, "/log").Find("[data-sweep]").First().Text() == sentence }
	require.Eventually(t, said, 2*time.Minute, 50*time.Millisecond, sentence)
}

func TestASweepAndItsUndoingSurviveAKillAndTwoInstancesFinishThem(t *testing.T) {
	const replies = 2500
	dsn := pgtest.DSN(t)
	db := openSQL(t, dsn)
	w := harness.StartWireOn(t, dsn, "--limits", "off")
	ana := w.Join("ana")
	spammer := w.Join("spammer")
	thread := ana.Post("wire", "A busy thread")
	ana.Reply(thread, "The one real reply")
	spammer.Post("wire", "Spam")
	oldest := spammer.Reply(thread, "The first of many")
	root := parseID(t, thread)
	inBulk(t, dsn, spammer.Token, replies-1, func(by wire.Credential, i int) wire.Command {
		return &wire.Reply{By: by, To: root, Draft: draft(i)}
	})
	moderator := harness.SignIn(t, w.Site, "night-shift", w.AddModerator("night-shift"))
	form := url.Values{"member": {accountOf(&w.Site, spammer)}, "sweep": {"on"}, "reason": {"Spam."}}

	for _, round := range []struct {
		path, logged string
		replies      int
	}{
		{"/admin/ban", "The sweep took 1 thread, 2,500 replies.", 1},
		{"/admin/unban", "It brought back 1 thread, 2,500 replies.", 1 + replies},
	} {
		release := stallAt(t, db, oldest)
		harness.Submit(t, moderator, round.path, form)
		assert.Contains(t, page(t, &w.Site, "/log").Find("[data-sweep]").First().Text(), "so far, and goes on.")
		w.Kill()
		release()

		hidden := count(t, db, `SELECT count(*) FROM posts WHERE hidden`)
		require.Greater(t, hidden, 0, "the wire was killed in the middle")
		require.Less(t, hidden, 1+replies, "the wire was killed in the middle")

		w.HTTP.CloseIdleConnections()
		w.Restart()
		other := w.Another()
		w.As(spammer).Refused(wire.Unauthenticated, "heartbeat", nil)
		for _, site := range []*wiretest.Site{&w.Site, &other.Site} {
			awaitLog(t, site, round.logged)
			assert.Equal(t, round.replies, numberIn(page(t, site, "/t/"+thread).Find("#count"), "# repl"))
		}
		require.NoError(t, other.Stop())
	}

	const changes = `SELECT count(*) FROM events WHERE type IN ('hidden', 'restored')`
	assert.Equal(t, 2*(1+replies), count(t, db, changes), "each post went once, and came back once")
}

func TestAnUnbanInTheMiddleOfASweepBringsEverythingBack(t *testing.T) {
	const posts = 1500
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	spammer := w.Join("spammer")
	inBulk(t, w.DSN, spammer.Token, posts, func(by wire.Credential, i int) wire.Command {
		return &wire.Publish{By: by, Space: wire.SpaceWire, Draft: draft(i)}
	})

	members := []wire.MemberID{wire.MemberID(w.GitHub.AccountID("spammer"))}
	ban := &wire.Ban{Moderator: "m", Members: members, Sweep: true, Reason: "Spam."}
	require.NoError(t, w.Store.Do(t.Context(), ban))
	require.NoError(t, w.Store.Do(t.Context(), &wire.Unban{Moderator: "m", Members: members, Reason: "It was not."}))
	w.Join("spammer").Post("wire", "Back again")
	require.NoError(t, w.Store.CleanUp(t.Context()))

	assert.Zero(t, count(t, openSQL(t, w.DSN), `SELECT count(*) FROM posts WHERE hidden`))
	assert.Equal(t, posts+1, numberIn(page(t, &w.Site, "/").Find(`#spaces [href="/s/wire"] span`), "#"))
}
