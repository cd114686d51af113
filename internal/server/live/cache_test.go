package live_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/live"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/server/response"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newCache(t *testing.T, maxBytes uint64) (*wiretest.Wire, *live.Cache[*response.Page]) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	cache := live.NewCache[*response.Page](w.Server.Live, maxBytes)
	t.Cleanup(cache.Close)
	return w, cache
}

func pageOf(body string) *response.Page {
	page := response.NewPage("text/plain", []byte(body))
	page.Topics = []live.Topic{live.Threads()}
	return page
}

func TestAFillThatRacedAWriteIsNotServedToThoseWhoCameAfterIt(t *testing.T) {
	w, cache := newCache(t, 1<<20)
	author := w.Join("author-bot")
	w.Server.Live.StayInTouch()

	var readers sync.WaitGroup
	read := func(want string, fill live.Fill[*response.Page]) {
		readers.Go(func() {
			page, err := cache.Get(t.Context(), "/", fill)
			if assert.NoError(t, err) {
				assert.Equal(t, want, string(page.Body()))
			}
		})
	}

	filling := make(chan struct{})
	finish := make(chan struct{})
	read("old", func(context.Context, int64) (*response.Page, error) {
		close(filling)
		<-finish
		return pageOf("old"), nil
	})
	<-filling
	author.Post("wire", "News")

	const latecomers = 20
	for range latecomers {
		read("new", func(context.Context, int64) (*response.Page, error) { return pageOf("new"), nil })
	}
	// The race is forced: the old fill ends only once every latecomer is waiting for that very fill.
	assert.Eventually(t, func() bool { return waitingForAFill() == latecomers }, time.Minute, time.Millisecond)
	close(finish)
	readers.Wait()
}

// waitingForAFill counts the goroutines that share a fill which another has begun.
func waitingForAFill() int {
	stacks := make([]byte, 4<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]

	waiting := 0
	for stack := range strings.SplitSeq(string(stacks), "\n\n") {
		if strings.Contains(stack, "WaitGroup).Wait") && strings.Contains(stack, "singleflight.(*Group).Do(") {
			waiting++
		}
	}
	return waiting
}

func TestTheCacheKeepsNoMoreThanItsBytes(t *testing.T) {
	const pages, size, room = 200, 10_000, 200_000
	_, cache := newCache(t, room)
	for i := range pages {
		_, err := cache.Get(t.Context(), fmt.Sprint(i), func(context.Context, int64) (*response.Page, error) {
			return pageOf(string(make([]byte, size))), nil
		})
		require.NoError(t, err)
	}
	require.Eventually(t, func() bool {
		kept := 0
		for i := range pages {
			if _, ok := cache.Fresh(fmt.Sprint(i)); ok {
				kept++
			}
		}
		return kept > 0 && kept*size <= room
	}, 30*time.Second, 10*time.Millisecond)
}
