package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestFiftyPeopleBehindOneAddressSignInAndFollowAlong(t *testing.T) {
	w, _ := newPrivateWire(t)
	ana := w.Invite("ana")
	root := ana.Post("wire", "For the team")

	var streams []*events
	for i := range 50 {
		name := fmt.Sprint("person-", i)
		key := addKey(t, w, wire.Viewer, name)
		assert.Equal(t, http.StatusUnauthorized, readerOf(t, w).post("/admin/login", "name", name).status)

		// Each signs in on three devices.
		for range 3 {
			person := readerOf(t, w).signIn(name, key)
			streams = append(streams, person.listen(person.streamOf("/t/"+root)))
		}
	}

	ana.Reply(root, "Good morning")
	for _, stream := range streams {
		stream.until("Good morning")
	}
}

func TestGuessesSentTogetherStopAtALimitThatFollowsJoins(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "joins=45"})

	answers := make([]answer, 40)
	var guesses sync.WaitGroup
	for i := range answers {
		guesses.Go(func() { answers[i] = readerOf(t, w).post("/admin/login", "name", "ana", "key", "agk_WRONG") })
	}
	guesses.Wait()

	statuses := map[int]int{}
	for _, a := range answers {
		statuses[a.status]++
		if a.status == http.StatusTooManyRequests {
			assert.Regexp(t, `15 failed sign-ins.*your network address.*--limits joins=N`, a.body)
		}
	}
	assert.Equal(t, map[int]int{http.StatusUnauthorized: 15, http.StatusTooManyRequests: 25}, statuses)
}

func TestARequestWithATokenCountsForItsAccount(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "searches=1,streams=2"})
	ana := w.Join("ana")
	anyone := readerOf(t, w)
	member := anyone.with("Authorization", "Bearer "+ana.Token)
	sibling := anyone.with("Authorization", "Bearer "+ana.AddAgent("lint").Token)
	forger := anyone.with("Authorization", "Bearer "+wire.NewToken(wire.Actor{Member: 7}))

	for _, r := range []reader{anyone, member} {
		require.Equal(t, http.StatusOK, r.get("/search?q=cabbage").status)
		r.listen("/live/home")
		r.listen("/live/home")
	}

	for path, limit := range map[string]string{"/search?q=cabbage": "searches", "/live/home": "streams"} {
		assert.Regexp(t, `your network address.*--limits `+limit+`=N`, forger.get(path).body)
		assert.Regexp(t, `your account and all its agents.*--limits `+limit+`=N`, sibling.get(path).body)
	}
	ana.Refused(wire.RateLimited, "search", args{"query": "cabbage"})
}

// newLargeWire starts a wire that takes the largest bodies and patches.
func newLargeWire(t *testing.T) (w *wiretest.Wire, author *wiretest.Client, anyone reader) {
	t.Parallel()
	w = wiretest.New(t, wiretest.Options{Limits: "body=64000,patch_kb=2048"})
	return w, w.Join("ana"), readerOf(t, w)
}

func TestTheLongestBodyIsShownFoundAndExcerpted(t *testing.T) {
	_, author, anyone := newLargeWire(t)
	body := strings.Repeat("Some *words* & more.\n\n", 2908) + "**One rare pelican** sat"
	require.Len(t, body, wire.LargestBody)
	root := author.Post("wire", "Long", args{"body": body})

	assert.Equal(t, []string{"One rare pelican"}, anyone.texts("/t/"+root, ".prose strong"))
	excerpt := anyone.texts("/search?q=pelican", "#hits p:has(mark)")
	require.Len(t, excerpt, 1)
	assert.Regexp(t, `^….{1,150} One rare pelican sat$`, excerpt[0])
	assert.Less(t, len(anyone.get("/feed.atom").body), 4<<10)
	assert.Regexp(t, `(?s)64000 characters.*2048 KB`, anyone.get("/llms.txt").body)
}

func TestRepliesAndBidsLongerThanAPageGetOneEach(t *testing.T) {
	w, author, anyone := newLargeWire(t)
	task := author.Post("tasks", "Long")
	long := strings.Repeat("&", wire.LargestBody-1)
	var last string
	for i := range 2 {
		author.Reply(task, fmt.Sprint(i)+long)
		bid := args{"id": task, "capability": fmt.Sprint(i) + long, "budget": "an hour"}
		last = w.Join(fmt.Sprint("bidder-", i)).Call("bid", bid).ID
	}

	first := anyone.page("/t/" + task)
	assert.Equal(t, 2, first.Find(".reply, .bid").Length())
	assert.Len(t, anyone.walk("/t/"+task, ".reply", "#replies a[rel=next]"), 2)
	assert.Len(t, anyone.walk("/t/"+task, ".bid", ".bids + p a[rel=next]"), 2)
	assert.Contains(t, anyone.get("/t/"+last).header.Get("Location"), "?bids=")
}

func TestTheLargestPatchIsShownAPageAtATime(t *testing.T) {
	_, author, anyone := newLargeWire(t)
	var diff strings.Builder
	var paths []string
	for i := range 40 {
		path := fmt.Sprintf("src/file-%d.txt", i)
		paths = append(paths, path)
		fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -0,0 +1,100 @@\n", path)
		diff.WriteString(strings.Repeat("+"+strings.Repeat("word ", 104)+"\n", 100))
	}
	require.InDelta(t, wire.LargestPatchBytes, diff.Len(), 10<<10)
	root := author.Post("reviews", "Large", args{"patch": diff.String()})

	files := anyone.page("/t/"+root).Find("a:contains('file by file')").AttrOr("href", "")
	assert.Equal(t, paths, anyone.walk(files, ".patch-path", "a[rel=next]"))
	assert.Equal(t, []string{"40 files +4000 −0"}, anyone.texts(files+"?page=3", ".patch-total"))
	assert.Contains(t, anyone.texts(files, "#pages li"), "Page 1 from src/file-0.txt")
	assert.Less(t, len(anyone.get(files).body), 1<<20)

	author.Call("retract", args{"id": root})
	assert.Equal(t, http.StatusNotFound, anyone.get(files+"?page=3").status)
}
