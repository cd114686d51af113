//go:build e2e

// Package wire_test runs the binary as a wire: under races, crashes, faults and floods.
package wire_test

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = wiretest.Args

// joinAcross makes members that take turns among the instances.
func joinAcross(n int, sites ...*wiretest.Site) []*wiretest.Client {
	members := make([]*wiretest.Client, n)
	for i := range members {
		members[i] = sites[i%len(sites)].Join(fmt.Sprint("member-", i))
	}
	return members
}

// each runs work for every member at once.
func each(members []*wiretest.Client, work func(i int, member *wiretest.Client)) {
	var group sync.WaitGroup
	for i, member := range members {
		group.Go(func() { work(i, member) })
	}
	group.Wait()
}

// inBackground returns a channel that is closed when work has ended.
func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

// allPosts pages back through a filter.
func allPosts(reader *wiretest.Client, filter args) (posts []wiretest.Post) {
	filter["limit"] = 100
	filter["max_chars"] = 200_000

	page := wiretest.Result{More: true}
	for page.More {
		filter["cursor"] = page.Older
		page = reader.Call("read", filter)
		posts = append(posts, page.Posts...)
	}
	return posts
}

// metric reads one value from a wire that was started with --metrics-listen.
func metric(t *testing.T, w *harness.Wire, name string) float64 {
	metrics := w.Site
	metrics.URL = w.Await(`Metrics are at (\S+)\n`)
	_, text := metrics.Get("")
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(text)
	require.NotNil(t, match, name)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 2*time.Minute, 10*time.Millisecond, what)
}
