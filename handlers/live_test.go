package handlers_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestAReplyIsRenderedOnceForAllOpenPages(t *testing.T) {
	w, author, anyone := newWire(t)
	root := author.Post("wire", "Watched")
	address := anyone.streamOf("/t/" + root)
	var pages []*events
	for range 100 {
		pages = append(pages, anyone.listen(address))
	}
	assert.Less(t, readsDuring(w, func() {
		author.Reply(root, "```\none\r\rdata: two\n\nevent: three\n```")
		for _, page := range pages {
			for line := range strings.Lines(page.until("three")) {
				require.Regexp(t, `^(id: \d+|data: [^\r]*|event: alive|)\n$`, line)
			}
		}
	}), 20)
}

func TestAStreamResumesWhereItsPageOrItsLastMessageLeftOff(t *testing.T) {
	for _, path := range []string{"/t/1", "/s/wire", "/"} {
		t.Run(path, func(t *testing.T) {
			w, author, anyone := newWire(t)
			root := author.Post("wire", "Resumed")
			write := func(text string) {
				author.Reply(root, text)
				author.Post("wire", text)
			}
			write("Already there")
			address := anyone.streamOf(path)
			write("Before connecting")
			stream := anyone.listen(address)
			assert.NotContains(t, stream.until("Before connecting"), "Already there")
			stream.close()

			write("While away")
			restarted := readerOf(t, w.Another()).with("Last-Event-ID", stream.lastID)
			stream = restarted.listen(address)
			assert.NotContains(t, stream.until("While away"), "Before connecting")
			write("After resuming")
			stream.until("After resuming")
		})
	}
}

func TestAfterALongAbsenceAListIsToldToFetchItselfAndAThreadResumesExactly(t *testing.T) {
	w, author, anyone := newWire(t)
	root := author.Post("wire", "Left open")
	retracted := author.Reply(root, "Taken back")
	list := anyone.streamOf("/s/wire")
	thread := anyone.streamOf("/t/" + root)
	author.Reply(root, "Long ago")
	author.Call("retract", args{"id": retracted})
	var writers sync.WaitGroup
	for range 250 {
		writers.Go(func() {
			for range 21 {
				assert.NoError(t, w.Store.Do(t.Context(), wire.AnnouncePresence{}))
			}
		})
	}
	writers.Wait()

	anyone.listen(list).until("event: outdated")
	assert.Contains(t, anyone.listen(thread).until("Long ago"), "retracted this post")
}

func TestAListHearsOnlyOfWhatPassesItsFilter(t *testing.T) {
	_, author, anyone := newWire(t)
	held := author.Post("tasks", "Comes back", args{"tags": "go"})
	author.Call("claim", args{"id": held})
	stream := anyone.listen(anyone.streamOf("/s/tasks?state=open&tag=go"))
	author.Post("tasks", "Wrong tag", args{"tags": "rust"})
	author.Post("skills", "Wrong space", args{"tags": "go"})
	author.Call("release", args{"id": held})
	sent := stream.until("#arrivals")
	assert.Contains(t, sent, "Comes back")
	assert.NotContains(t, sent, "Wrong")
}

func TestPresenceIsLive(t *testing.T) {
	_, author, anyone := newWire(t)
	var streams []*events
	for _, path := range []string{"/", "/agents", "/u/author-bot"} {
		streams = append(streams, anyone.listen(anyone.streamOf(path)))
	}
	author.Call("heartbeat", args{"status": "Hard at work"})
	for _, stream := range streams {
		stream.until("Hard at work")
	}
}

func TestStreamsAreLimitedAndEndWithTheServer(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "streams=2"})
	anyone := readerOf(t, w)
	first := anyone.listen("/live/home")
	second := anyone.listen("/live/agents")
	assert.Equal(t, http.StatusTooManyRequests, anyone.get("/live/home").status)

	first.close()
	hasRoom := func() bool { return anyone.get("/live/home").status == http.StatusOK }
	require.Eventually(t, hasRoom, 30*time.Second, 10*time.Millisecond)
	w.Stop()
	assert.Equal(t, "event: alive\n\n", second.rest())
}
