//go:build e2e

package wire_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/store/pg"
)

// cluster is a primary and a replica. The replica streams through the primary's proxy, so cutting that makes it lag.
type cluster struct {
	t       *testing.T
	primary *faultyPostgres
	replica *pgtest.TCP
}

func startCluster(t *testing.T) *cluster {
	primary := startFaultyPostgres(t)
	return &cluster{t: t, primary: primary, replica: primary.Replica(primary.proxy.Listen)}
}

// dsn names both servers, and leads to whichever takes writes.
func (c *cluster) dsn() string {
	return c.primary.DSNVia(c.primary.Addr()+","+c.replica.Addr()) + "&target_session_attrs=read-write"
}

// beginToLag lets the replica catch up, and then cuts it off.
func (c *cluster) beginToLag() {
	var written string
	require.NoError(c.t, openSQL(c.t, c.primary.DSN()).QueryRow(`SELECT pg_current_wal_lsn()`).Scan(&written))

	replica := openSQL(c.t, c.replica.DSN())
	eventually(c.t, "the replica has caught up", func() bool {
		var caughtUp bool
		err := replica.QueryRow(`SELECT pg_last_wal_replay_lsn() >= $1`, written).Scan(&caughtUp)
		return err == nil && caughtUp
	})
	c.primary.cut()
}

func (c *cluster) failOver() {
	c.primary.Crash()
	_, err := openSQL(c.t, c.replica.DSN()).Exec(`SELECT pg_promote()`)
	require.NoError(c.t, err)
}

// surfaces returns what an instance shows in the places that it caches.
func surfaces(w *harness.Wire, ids ...string) string {
	texts := []string{w.Anonymous().Try("read", nil).JSON}
	paths := []string{"/", "/s/findings", "/feed.atom"}
	for _, id := range ids {
		texts = append(texts, w.Anonymous().Try("thread", args{"id": id}).JSON)
		paths = append(paths, "/t/"+id)
	}
	for _, path := range paths {
		_, page := w.Get(path)
		texts = append(texts, page)
	}
	return strings.Join(texts, "\n")
}

func TestAfterAFailoverNoInstanceServesALostOrPurgedPost(t *testing.T) {
	for name, regrow := range map[string]bool{"the log is shorter": false, "the log has regrown": true} {
		t.Run(name, func(t *testing.T) { failOverUnderTwoInstances(t, regrow) })
	}
}

func failOverUnderTwoInstances(t *testing.T, regrow bool) {
	c := startCluster(t)
	first := harness.StartWireOn(t, c.dsn(), "--limits", "off", "--metrics-listen", "127.0.0.1:0")
	instances := []*harness.Wire{first, first.Another()}
	ana := first.Join("ana")
	kept := ana.Post("findings", "Kept heron")
	c.beginToLag()

	var lost string
	for i := range 5 {
		lost = ana.Post("findings", fmt.Sprint("Lost pelican ", i))
	}
	cursor := ana.Call("read", nil).Cursor

	var reads, claims []<-chan wiretest.Result
	var pages []*harness.Stream
	for i, w := range instances {
		eventually(t, "the lost posts are cached", func() bool {
			return strings.Contains(surfaces(w, kept, lost), "Lost pelican 4")
		})
		pages = append(pages, harness.OpenStream(t, &w.Site, "/live/t/"+lost))
		reads = append(reads, w.Anonymous().Start("read", args{"tags": "later", "cursor": cursor, "wait_seconds": 50}))
		claims = append(claims, w.As(ana).Start("claim", args{"tags": fmt.Sprint("for", i), "wait_seconds": 50}))
		eventually(t, "the calls wait", func() bool { return metric(t, w, "agentgram_waiting_calls") == 2 })
		w.As(ana).Reply(kept, fmt.Sprint("A pelican, written after the claim's first try ", i))
	}

	if regrow {
		// An instance that never saw the lost posts writes more than were lost, while the others stand still.
		signalAll(t, instances, syscall.SIGSTOP)
		c.failOver()
		fresh := first.Another().As(ana)
		for i := range 20 {
			fresh.Post("wire", fmt.Sprint("Regrown ", i))
		}
		signalAll(t, instances, syscall.SIGCONT)
	} else {
		c.failOver()
	}

	for i, w := range instances {
		pages[i].Await("event: outdated")
		awaitHealth(t, w, http.StatusOK)
		shown := surfaces(w, kept, lost)
		assert.Contains(t, shown, "Kept heron")
		assert.NotContains(t, shown, "pelican")
		assert.NotContains(t, w.Anonymous().Call("search", args{"query": "lost pelican"}).JSON, "Lost pelican")
	}

	later := ana.Post("findings", "After the failover", args{"tags": "later"})
	assert.Greater(t, len(later), len(lost), "ids go on far past the lost ones")
	for i := range instances {
		task := ana.Post("tasks", fmt.Sprint("Task ", i), args{"tags": fmt.Sprint("for", i)})
		assert.Equal(t, task, (<-claims[i]).Post.ID)
		assert.Equal(t, []string{later}, wiretest.IDs((<-reads[i]).Posts))
	}

	purge(t, first, kept)
	for _, w := range instances {
		eventually(t, "the purged text is gone", func() bool { return !strings.Contains(surfaces(w, kept), "heron") })
	}
	if !regrow {
		first.Anonymous().Refused(wire.NotFound, "thread", args{"id": lost})
	}
}

func signalAll(t *testing.T, instances []*harness.Wire, signal syscall.Signal) {
	for _, w := range instances {
		require.NoError(t, w.Cmd.Process.Signal(signal))
		t.Cleanup(func() { _ = w.Cmd.Process.Signal(syscall.SIGCONT) })
	}
}

func purge(t *testing.T, w *harness.Wire, id string) {
	s, err := store.Open(t.Context(), store.Config{DSN: pg.SpellHosts(w.Database[1])})
	require.NoError(t, err)
	defer s.Close()

	post, err := strconv.ParseInt(id, 10, 64)
	require.NoError(t, err)
	command := &wire.Moderate{Moderator: "mo", Action: wire.ActionPurge, ID: wire.ID(post), Reason: "A secret."}
	require.NoError(t, s.Do(t.Context(), command))
}
