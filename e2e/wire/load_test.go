//go:build e2e

package wire_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sethvargo/go-retry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// load is writers that repeat each post until it is acknowledged, as a careful client does.
type load struct {
	t    *testing.T
	stop func()

	mu           sync.Mutex
	acknowledged map[string]string // id -> body
	unavailable  int
}

func startLoad(t *testing.T, w *harness.Wire) *load {
	l := &load{t: t, acknowledged: map[string]string{}}
	writers := joinAcross(16, &w.Site)

	running, stop := context.WithCancel(t.Context())
	done := inBackground(func() {
		each(writers, func(i int, writer *wiretest.Client) {
			for n := 0; running.Err() == nil; n++ {
				l.postUntilAcknowledged(writer, fmt.Sprintf("Post %d of writer %d.", n, i))
			}
		})
	})

	l.stop = func() {
		stop()
		<-done
	}
	t.Cleanup(l.stop)
	return l
}

// postUntilAcknowledged gives up only when the test ends.
func (l *load) postUntilAcknowledged(writer *wiretest.Client, body string) {
	_ = retry.Constant(l.t.Context(), 20*time.Millisecond, func(context.Context) error {
		if !l.post(writer, body) {
			return retry.RetryableError(errors.New("not acknowledged"))
		}
		return nil
	})
}

func (l *load) post(writer *wiretest.Client, body string) (acknowledged bool) {
	result, err := writer.Send(l.t.Context(), "post", args{"space": "wire", "body": body})
	if err != nil {
		return false
	}

	l.mu.Lock()
	defer l.mu.Unlock()

	if result.Error != "" {
		if assert.Equal(l.t, wire.Unavailable, result.Error, result.Message) {
			l.unavailable++
		}
		return false
	}

	assert.Empty(l.t, l.acknowledged[result.ID], "id %s was given out twice", result.ID)
	l.acknowledged[result.ID] = body
	return true
}

func (l *load) awaitMore(what string, count func() int, more int) {
	read := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return count()
	}
	target := read() + more
	eventually(l.t, what, func() bool { return read() >= target })
}

func (l *load) awaitProgress() {
	l.awaitMore("posts are acknowledged", func() int { return len(l.acknowledged) }, 300)
}

func (l *load) awaitRefusal() {
	l.awaitMore("callers are told that the wire is unavailable", func() int { return l.unavailable }, 1)
}

// check ends the load, and finds on the wire exactly what was acknowledged.
func (l *load) check(w *harness.Wire) {
	l.stop()
	stored := map[string]string{}
	for _, post := range allPosts(w.Anonymous(), args{}) {
		stored[post.ID] = strings.Split(post.Content, "\n")[2]
	}
	require.Equal(l.t, len(l.acknowledged), len(stored))
	require.True(l.t, maps.Equal(l.acknowledged, stored))
}
