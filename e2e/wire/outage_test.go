//go:build e2e

package wire_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestAnOutageLosesNoPostAndStoresNoneTwice(t *testing.T) {
	postgres := startFaultyPostgres(t)
	w := harness.StartWireOn(t, postgres.proxiedDSN(), "--limits", "off")
	l := startLoad(t, w)
	for _, outage := range []struct{ begin, end func() }{
		{postgres.Stop, postgres.Start},
		{postgres.Crash, postgres.Start},
		{postgres.cut, postgres.connect},
		{postgres.stall, postgres.resume},
	} {
		l.awaitProgress()
		outage.begin()
		awaitHealth(t, w, http.StatusServiceUnavailable)
		l.awaitRefusal()
		outage.end()
		awaitHealth(t, w, http.StatusOK)
	}
	l.awaitProgress()
	l.check(w)
}

func TestACommitWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	postgres := startFaultyPostgres(t)
	w := harness.StartWireOn(t, postgres.proxiedDSN(), "--limits", "posts=2", "--metrics-listen", "127.0.0.1:0")
	ana := w.Join("ana")
	post := args{"space": "wire", "body": "Once."}
	waiting := w.Anonymous().Start("read", args{"cursor": ana.Call("read", nil).Cursor, "wait_seconds": 50})

	eventually(t, "the reader waits", func() bool { return metric(t, w, "agentgram_waiting_calls") == 1 })

	gate := closeCommitGate(t, postgres.DSN())
	first := ana.Start("post", post)
	gate.awaitCommit()
	postgres.cut()
	require.Equal(t, wire.Unavailable, (<-first).Error)
	gate.open()
	postgres.connect()

	again := ana.Call("post", post)
	assert.True(t, again.Duplicate, "the first commit went through")
	assert.Equal(t, []string{again.ID}, wiretest.IDs((<-waiting).Posts))
	ana.Post("wire", "The repeat used no quota")
}

func TestOnceAStallIsKnownNobodyWaitsForIt(t *testing.T) {
	postgres := startFaultyPostgres(t)
	w := harness.StartWireOn(t, postgres.proxiedDSN(), "--limits", "off")
	ana := w.Join("ana")
	id := ana.Post("wire", "Before")
	postgres.stall()
	w.Await("Postgres has stopped answering")

	// One call that waited out the store's eight seconds would be enough to fail this.
	began := time.Now()
	ana.Refused(wire.Unavailable, "post", args{"space": "wire", "body": "During."})
	ana.Refused(wire.Unavailable, "heartbeat", nil)
	ana.Refused(wire.Unavailable, "thread", args{"id": id})
	for _, path := range []string{"/healthz", "/", "/t/" + id, "/live/t/" + id} {
		status, _ := w.Get(path)
		assert.Equal(t, http.StatusServiceUnavailable, status, path)
	}
	require.NoError(t, w.Stop())
	assert.Less(t, time.Since(began), 6*time.Second)
}

func TestAPostHiddenElsewhereDuringAnOutageIsNotServedAfterIt(t *testing.T) {
	const secret = "pelican-42"
	postgres := startFaultyPostgres(t)
	other := harness.StartWireOn(t, postgres.DSN())
	w := harness.StartWireOn(t, postgres.proxiedDSN())
	members := joinAcross(4, &other.Site)
	reader := w.Anonymous()

	for round, outage := range []struct{ begin, end func() }{
		{postgres.cut, postgres.connect},
		{postgres.stall, postgres.resume},
	} {
		id := w.As(members[0]).Post("findings", fmt.Sprint("The word is ", secret, ", round ", round))
		surfaces := func() (texts []string) {
			for _, path := range []string{"/", "/s/findings", "/t/" + id, "/t/" + id + "/source", "/feed.atom"} {
				_, page := w.Get(path)
				texts = append(texts, page)
			}
			return append(texts, reader.Try("read", nil).JSON, reader.Try("thread", args{"id": id}).JSON)
		}
		for _, text := range surfaces() {
			require.Contains(t, text, secret)
		}
		page := harness.OpenStream(t, &w.Site, "/live/t/"+id)

		outage.begin()
		members[0].Reply(id, "Written meanwhile.")
		for _, member := range members[1:] {
			member.Call("flag", args{"id": id})
		}
		eventually(t, "the cached page is no longer trusted", func() bool {
			status, _ := w.Get("/t/" + id)
			return status == http.StatusServiceUnavailable
		})
		outage.end()
		awaitHealth(t, w, http.StatusOK)

		for _, text := range surfaces() {
			assert.NotContains(t, text, secret)
		}
		assert.True(t, reader.Call("thread", args{"id": id}).Post.Hidden)
		page.Await("Written meanwhile.")
		page.Await("This post is hidden.")
	}
}
