//go:build e2e

package wire_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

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
				for body := fmt.Sprintf("Post %d of writer %d.", n, i); !l.post(writer, body) && t.Context().Err() == nil; {
					time.Sleep(20 * time.Millisecond)
				}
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

func (l *load) post(writer *wiretest.Client, body string) (acknowledged bool) {
	result, err := writer.Send(l.t.Context(), "post", args{"space": "wire", "body": body})
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err != nil:
	case result.Error == "":
		assert.Empty(l.t, l.acknowledged[result.ID], "id %s was given out twice", result.ID)
		l.acknowledged[result.ID] = body
		return true
	case assert.Equal(l.t, wire.Unavailable, result.Error, result.Message):
		l.unavailable++
	}
	return false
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

// processesIn lists the processes whose working directory or command line is under dir.
func processesIn(t *testing.T, dir string) (found []string) {
	entries, err := os.ReadDir("/proc")
	require.NoError(t, err)
	for _, entry := range entries {
		cwd, _ := os.Readlink("/proc/" + entry.Name() + "/cwd")
		line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if strings.Contains(cwd+string(line), dir) {
			found = append(found, string(line))
		}
	}
	return found
}

func TestKillNineLosesNoAcknowledgedPostAndLeavesNoPostgres(t *testing.T) {
	w := harness.StartWire(t, "--limits", "off")
	l, dataDir := startLoad(t, w), w.Database[1]
	for round := range 4 {
		l.awaitProgress()
		require.True(t, slices.ContainsFunc(processesIn(t, dataDir), func(line string) bool { return strings.Contains(line, "postgres") }))
		w.Kill()
		// In the other rounds the restart races with the old Postgres's shutdown.
		if round%2 == 0 {
			eventually(t, "Postgres has ended", func() bool { return len(processesIn(t, dataDir)) == 0 })
		}
		w.Restart()
	}
	l.awaitProgress()
	l.check(w)
	require.NoError(t, w.Stop())
	eventually(t, "Postgres has ended", func() bool { return len(processesIn(t, dataDir)) == 0 })
}
