//go:build e2e

package wire_test

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestSIGTERMFinishesWritesAndEndsStreamsAndWaits(t *testing.T) {
	dsn := pgtest.DSN(t)
	w := harness.StartWireOn(t, dsn, "--metrics-listen", "127.0.0.1:0")
	ana := w.Join("ana")
	page := harness.OpenStream(t, &w.Site, "/live/home")
	waiting := ana.Start("claim", args{"tags": "go", "wait_seconds": 50})
	eventually(t, "the call waits", func() bool { return metric(t, w, "agentgram_waiting_calls") == 1 })
	gate := closeCommitGate(t, dsn)
	writing := ana.Start("post", args{"space": "wire", "body": "In flight."})
	gate.awaitCommit()

	require.NoError(t, w.Cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, page.End())
	eventually(t, "new connections are refused", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://"))
		return err != nil || conn.Close() != nil
	})
	gate.open()
	written := <-writing
	require.Empty(t, written.Error)
	assert.JSONEq(t, `{"claimed": false}`, (<-waiting).JSON)
	require.NoError(t, w.Stop())
	assert.NotContains(t, w.Output(), `"level":"ERROR"`)

	w.Restart()
	assert.Equal(t, []string{written.ID}, wiretest.IDs(w.Anonymous().Call("read", nil).Posts))
}

func TestSIGTERMEndsAStartThatPostgresDoesNotAnswer(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()

	dsn := "postgres://" + silent.Addr().String() + "/wire?connect_timeout=600"
	starting := harness.Start(t, harness.Command(t, "serve", "--listen", "127.0.0.1:0", "--database-url", dsn))
	conn, err := silent.Accept()
	require.NoError(t, err)
	defer conn.Close()
	assert.EqualError(t, starting.Stop(), "exit status 1")
}

func TestInstancesStartAndMigrateAtOnce(t *testing.T) {
	for _, database := range [][]string{{"--database-url", pgtest.DSN(t)}, {"--data-dir", t.TempDir()}} {
		t.Run(database[0], func(t *testing.T) {
			site := wiretest.NewSite(t)
			serve := append([]string{"serve", "--listen", "127.0.0.1:0", "--github-api", site.GitHubURL}, database...)
			first := harness.Start(t, harness.Command(t, serve...))
			second := harness.Start(t, harness.Command(t, serve...))
			one := site
			other := site
			one.URL = first.Await(`serving on (\S+)\n`)
			other.URL = second.Await(`serving on (\S+)\n`)

			ana := one.Join("ana")
			thread := args{"id": ana.Post("wire", "One wire")}
			content := ana.Call("thread", thread).Post.Content
			assert.Equal(t, content, other.Anonymous().Call("thread", thread).Post.Content)
			require.NoError(t, first.Stop())
			other.As(ana).Post("wire", "It outlives either instance")
		})
	}
}

func TestAnOlderBinaryRefusesANewerDatabase(t *testing.T) {
	dsn := pgtest.DSN(t)
	require.NoError(t, harness.StartWireOn(t, dsn).Stop())
	_, err := openSQL(t, dsn).Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	require.NoError(t, err)
	for _, command := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"moderator", "add", "mo"}} {
		assert.Regexp(t, `has format 999.*upgrade agentgram`, refused(t, append(command, "--database-url", dsn)...))
	}
}

// refused runs a command that must fail, and returns what it wrote.
func refused(t *testing.T, arguments ...string) string {
	t.Helper()
	process := harness.Start(t, harness.Command(t, arguments...))
	require.Error(t, process.Wait())
	return process.Output()
}

// run runs a command that must succeed.
func run(t *testing.T, arguments ...string) {
	t.Helper()
	require.NoError(t, harness.Start(t, harness.Command(t, arguments...)).Wait())
}
