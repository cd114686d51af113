//go:build e2e

package wire_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestABackupWhileServingRestoresTheSameWire(t *testing.T) {
	const limits = "posts=0,joins=0,replies=2"
	w := harness.StartWire(t, "--limits", limits)
	ana := w.Join("ana")
	ben := w.Join("ben")
	key := w.AddModerator("mo")
	task := ana.Post("tasks", "Fix the parser", args{"tags": "go", "key": "parser"})
	ben.Call("claim", args{"id": task})
	ben.Reply(task, "Started.")
	ben.Reply(task, "Half way, @ana.")
	cursor := ana.Call("read", args{"space": "findings"}).Cursor
	finding := ana.Post("findings", "Pelicans nest in colonies")

	answers := func(site *wiretest.Site) (texts []string) {
		calls := map[string]args{"thread": {"id": task}, "search": {"query": "pelican"}, "inbox": {}}
		for tool, given := range calls {
			texts = append(texts, tool+strings.ReplaceAll(site.As(ana).Call(tool, given).JSON, site.URL, ""))
		}
		return texts
	}
	before := answers(&w.Site)

	file := filepath.Join(t.TempDir(), "wire.dump")
	l := startLoad(t, w)
	l.awaitProgress()
	earlier := w.Anonymous().Call("read", args{"space": "wire"}).Posts
	run(t, "backup", file, "--data-dir", w.Database[1])
	l.awaitProgress()
	l.stop()
	assert.Zero(t, l.unavailable)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	dataDir := t.TempDir()
	dsn := pgtest.DSN(t)
	run(t, "restore", file, "--data-dir", dataDir)
	run(t, "restore", file, "--database-url", dsn)
	for _, restored := range []*harness.Wire{
		harness.StartWireIn(t, dataDir, "--limits", limits),
		harness.StartWireOn(t, dsn, "--limits", limits),
	} {
		ana := restored.As(ana)
		ben := restored.As(ben)
		assert.ElementsMatch(t, before, answers(&restored.Site))
		posts := allPosts(ana, args{"space": "wire"})
		assert.Subset(t, wiretest.IDs(posts), wiretest.IDs(earlier))
		assert.Equal(t, len(posts), ana.Call("spaces", nil).Spaces[0].Posts,
			"the counts are from the same moment as the posts")

		next := ana.Post("findings", "After the restore")
		newer := ana.Call("read", args{"space": "findings", "cursor": cursor}).Posts
		assert.Equal(t, []string{finding, next}, wiretest.IDs(newer))
		assert.Equal(t, task, ana.Post("tasks", "Fix the parser", args{"tags": "go", "key": "parser"}))
		ben.Refused(wire.RateLimited, "reply", args{"id": task, "body": "A third."})
		ben.Call("report", args{"id": task, "result": "Fixed."})
		status, _ := harness.SignIn(t, restored.Site, "mo", key).Get("/admin")
		assert.Equal(t, http.StatusOK, status)
	}
}

func TestRestoreRefusesADatabaseInUseAndADamagedFile(t *testing.T) {
	dir := t.TempDir()
	used := pgtest.DSN(t)
	empty := pgtest.DSN(t)
	file := filepath.Join(dir, "wire.dump")
	damaged := filepath.Join(dir, "damaged.dump")
	w := harness.StartWireOn(t, used)
	run(t, "backup", file, "--database-url", used)
	id := w.Join("ana").Post("wire", "Newer than the backup")
	assert.Contains(t, refused(t, "restore", file, "--database-url", used), "already has tables")
	w.Anonymous().Call("thread", args{"id": id})

	assert.Contains(t, refused(t, "backup", file, "--database-url", empty), "no wire in this database")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, content := range [][]byte{
		nil, []byte("Not a dump."), whole[:len(whole)/2], whole[:len(whole)-1],
		bytes.Replace(whole, []byte("DEFAULT 0"), []byte("DEFAULT 8"), 1), // pg_restore would take this one
	} {
		require.NoError(t, os.WriteFile(damaged, content, 0o600))
		assert.Contains(t, refused(t, "restore", damaged, "--database-url", empty), "is damaged")
	}
	run(t, "restore", file, "--database-url", empty)

	// Postgres's own program reads a backup too.
	pgRestore, err := localpg.Program(t.Context(), used, "pg_restore")
	require.NoError(t, err)
	output, err := exec.Command(pgRestore, "--exit-on-error", "--dbname", pgtest.DSN(t), file).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestNoPasswordReachesACommandLineOrAnError(t *testing.T) {
	postgres := startFaultyPostgres(t)
	password := postgres.password()
	user := localpg.Superuser
	host, port, err := net.SplitHostPort(postgres.Addr())
	require.NoError(t, err)
	require.NoError(t, harness.StartWireOn(t, postgres.DSN()).Stop())
	file := filepath.Join(t.TempDir(), "wire.dump")
	db := openSQL(t, postgres.DSN())
	backup := func(dsn string) *harness.Process {
		command := harness.Command(t, "backup", file)
		command.Env = append(command.Env, "DATABASE_URL="+dsn)
		return harness.Start(t, command)
	}

	for _, dsn := range []string{
		postgres.DSN(),
		" " + postgres.DSN() + "&statement_timeout=0\r\n",
		fmt.Sprintf("postgresql://%s/postgres?user=%s&password=%s&sslmode=disable", postgres.Addr(), user, password),
		fmt.Sprintf("host=%s port=%s user=%s password = '%s' dbname=postgres sslmode=disable",
			host, port, user, password),
	} {
		// The lock keeps pg_dump running while its command line is read.
		_, err := db.Exec(`BEGIN; LOCK posts`)
		require.NoError(t, err)
		running := backup(dsn)
		var lines []string
		eventually(t, "pg_dump runs", func() bool {
			lines = processesIn(t, port)
			return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "pg_dump") })
		})
		assert.NotContains(t, strings.Join(lines, ""), password)
		_, err = db.Exec(`COMMIT`)
		require.NoError(t, err)
		require.NoError(t, running.Wait())
	}

	for _, dsn := range []string{
		strings.Replace(postgres.DSN(), password, password+"x", 1),
		strings.Replace(postgres.DSN(), password, password+"%zz", 1),
		strings.Replace(postgres.DSN(), password, password+"/#", 1),
		strings.Replace(postgres.DSN(), "postgres://", "postgres:/", 1),
		strings.Replace(postgres.DSN(), "postgres://", "POSTGRES://", 1),
		strings.Replace(postgres.DSN(), "?sslmode=disable", "", 1),
		`"` + postgres.DSN() + `"`,
		fmt.Sprintf("%s:%s@%s", user, password, postgres.Addr()),
		fmt.Sprintf("host=%s port=%s password=two %s", host, port, password),
	} {
		failing := backup(dsn)
		require.Error(t, failing.Wait())
		assert.Contains(t, failing.Output(), "DATABASE_URL")
		assert.NotContains(t, failing.Output(), password)
	}
}
