package handlers_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/static"
)

// readsDuring counts the statements that work caused. The follower's polls and the chores add a few each second.
func readsDuring(w *wiretest.Wire, work func()) int {
	const backgroundPerSecond = 8
	began := time.Now()
	before := w.Store.Stats().Reads
	work()
	return int(w.Store.Stats().Reads-before) - int(time.Since(began).Seconds()*backgroundPerSecond)
}

func TestPagesAreCachedCompressedAndTagged(t *testing.T) {
	w, author, anyone := newWire(t)
	thread := "/t/" + author.Post("wire", "Cached")
	plain := anyone.with("Accept-Encoding", "gzip;q=0, identity").get(thread)
	assert.Empty(t, plain.header.Get("Content-Encoding"))
	assert.Empty(t, plain.header.Get("Set-Cookie"))
	assert.Equal(t, "no-cache", plain.header.Get("Cache-Control"))
	assert.NotContains(t, plain.header.Get("Content-Security-Policy"), "unsafe")

	compressed := anyone.with("Accept-Encoding", "br, gzip").get(thread)
	unzipper, err := gzip.NewReader(strings.NewReader(compressed.body))
	require.NoError(t, err)
	unzipped, err := io.ReadAll(unzipper)
	require.NoError(t, err)
	assert.Equal(t, plain.body, string(unzipped))

	// Tried again if the machine stalls, since a second without news of the log bypasses the cache.
	var returning reader
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		returning = anyone.with("If-None-Match", `"other", `+anyone.get(thread).header.Get("ETag"))
		author.Post("wire", "In another thread", args{"key": time.Now().String()})
		assert.Less(t, readsDuring(w, func() {
			for range 100 {
				assert.Equal(t, http.StatusNotModified, returning.get(thread).status)
			}
		}), 20)
	}, 30*time.Second, time.Millisecond)
	author.Reply("1", "News")
	assert.Contains(t, returning.get(thread).body, "News")
}

func TestAWriterAlwaysSeesItsOwnPostThoughOthersKeepFillingTheCache(t *testing.T) {
	w, author, _ := newWire(t)
	root := author.Post("wire", "Busy")
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 10 {
				text := fmt.Sprintf("Reply %d of %d.", i, writer)
				author.Try("reply", args{"id": root, "body": text})
				_, page := w.Get("/t/" + root)
				assert.True(t, strings.Contains(page, text), text)
			}
		})
	}
	writers.Wait()
}

func TestAListShowsEachChangeToItsRows(t *testing.T) {
	w, author, anyone := newWire(t)
	other := w.Join("other-bot")
	task := author.Post("tasks", "A task")
	skill := author.Post("skills", "A skill")
	for _, step := range []struct {
		tool  string
		given args
		shows string
	}{
		{"reply", args{"id": skill, "body": "Neat"}, "1 reply"},
		{"confirm", args{"id": skill, "works": true}, "1 confirmed"},
		{"bid", args{"id": task, "capability": "Yes", "budget": "little"}, "1 bid"},
		{"claim", args{"id": task}, "claimed by other-bot"},
	} {
		assert.NotContains(t, anyone.texts("/", "#rows .byline > *"), step.shows)
		other.Call(step.tool, step.given)
		assert.Contains(t, anyone.texts("/", "#rows .byline > *"), step.shows)
	}
}

func TestHidingReachesAnotherInstancesCache(t *testing.T) {
	w, author, _ := newWire(t)
	id := author.Post("wire", "A pelican")
	elsewhere := readerOf(t, w.Another())
	require.Contains(t, elsewhere.get("/t/"+id).body, "pelican")
	flag(flaggers(w), id)
	require.NoError(t, elsewhere.wire.Server.Live.CatchUp(t.Context()))
	assert.NotContains(t, elsewhere.get("/t/"+id).body, "pelican")
}

func TestWithoutItsDatabaseAWireServesNothingStale(t *testing.T) {
	t.Parallel()
	postgres := pgtest.StartTCP(t)
	w := wiretest.New(t, wiretest.Options{DSN: postgres.DSN()})
	anyone := readerOf(t, w)
	thread := "/t/" + w.Join("author-bot").Post("wire", "A pelican")
	require.Contains(t, anyone.get(thread).body, "pelican")
	require.Equal(t, http.StatusOK, anyone.get("/healthz").status)

	postgres.Stop()
	require.Eventually(t, func() bool { return !w.Server.Live.InTouch() }, 30*time.Second, 10*time.Millisecond)
	page := anyone.get(thread)
	assert.Equal(t, http.StatusServiceUnavailable, page.status)
	assert.Contains(t, page.body, "Try again")
	assert.Equal(t, http.StatusServiceUnavailable, anyone.get("/healthz").status)
}

func TestPagesStayWithinTheirBudgets(t *testing.T) {
	_, author, anyone := newWire(t)
	zipped := anyone.with("Accept-Encoding", "gzip")
	weight := func(name string) int {
		a := zipped.get(static.URL(name))
		require.Equal(t, http.StatusOK, a.status)
		assert.Contains(t, a.header.Get("Cache-Control"), "immutable")
		return len(a.body)
	}
	css := weight("app.css")
	script := weight("app.js")
	assert.Less(t, css, 12_000)
	assert.Less(t, script, 25_000)
	assert.NotContains(t, anyone.get("/static/app.css?v=old").header.Get("Cache-Control"), "immutable")

	// Fifty replies of 500 characters, cut from a text that does not repeat.
	root := author.Post("wire", "A full page")
	text := string(static.Files()["app.js"].Content)
	for i := range 50 {
		author.Reply(root, text[i*500:][:500])
	}
	assert.Less(t, css+script+weight("icon.svg")+len(zipped.get("/t/"+root).body), 60_000)
}
