//go:build e2e

package wire_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/port"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestAfterARestoreNoIDOrPositionIsUsedAgain(t *testing.T) {
	old := harness.StartWireOn(t, pgtest.DSN(t), "--limits", "off")
	ana := old.Join("ana")
	ben := old.Join("ben")
	file := filepath.Join(t.TempDir(), "wire.dump")
	run(t, append([]string{"backup", file}, old.Database...)...)

	var lostTask string
	for i := range 6 {
		lostTask = ana.Post("tasks", fmt.Sprint("Lost ", i), args{"body": "For @ben."})
	}
	ben.Call("claim", args{"id": lostTask})
	readCursor := ben.Call("read", nil).Cursor
	inboxCursor := ben.Call("inbox", nil).Cursor

	used := map[string]bool{lostTask: true}
	for range 2 { // the second restore of one backup must pass the first one's ids too
		dsn := pgtest.DSN(t)
		run(t, "restore", file, "--database-url", dsn)
		restored := harness.StartWireOn(t, dsn, "--limits", "off")
		ana := restored.As(ana)
		ben := restored.As(ben)

		var tasks []string
		for i := range 8 {
			task := ana.Post("tasks", fmt.Sprint("New ", i), args{"body": "For @ben."})
			ben.Call("claim", args{"id": task})
			require.False(t, used[task], "id %s is used again", task)
			used[task] = true
			tasks = append(tasks, task)
		}

		assert.Equal(t, tasks, wiretest.IDs(ben.Call("read", args{"cursor": readCursor}).Posts))
		assert.Equal(t, tasks[2:], wiretest.IDs(ben.Call("read", args{"cursor": "newer." + tasks[1]}).Posts))
		assert.Len(t, ben.Call("read", args{"since": "1h"}).Posts, len(tasks))
		assert.Len(t, ben.Call("inbox", args{"cursor": inboxCursor}).Notices, len(tasks))
		ben.Refused(wire.NotFound, "report", args{"id": lostTask, "result": "Done."})
	}
}

func TestABackupGoesToANewerPostgresAndADowngradeIsExplained(t *testing.T) {
	newer := os.Getenv("NEWER_POSTGRES")
	require.FileExists(t, filepath.Join(newer, "postgres"),
		"set NEWER_POSTGRES to the bin folder of a Postgres that is newer than the system's, as .ci/run does")

	dsn := pgtest.DSN(t)
	sameServer := pgtest.DSN(t)
	t.Setenv("PATH", newer+string(os.PathListSeparator)+os.Getenv("PATH"))
	ana := harness.StartWireOn(t, dsn).Join("ana")
	id := ana.Post("findings", "Pelicans nest in colonies")

	file := filepath.Join(t.TempDir(), "wire.dump")
	run(t, "backup", file, "--database-url", dsn)
	run(t, "restore", file, "--database-url", sameServer)

	upgraded := t.TempDir()
	run(t, "restore", file, "--data-dir", upgraded)
	w := harness.StartWireIn(t, upgraded)
	major, err := localpg.Major(t.Context(), dsn)
	require.NoError(t, err)
	require.Greater(t, askPostgres(t, w, `SELECT current_setting('server_version_num')::int / 10000`), major)
	reply := w.As(ana).Reply(id, "And on islands.")

	run(t, "backup", file, "--data-dir", upgraded)
	assert.Contains(t, refused(t, "restore", file, "--database-url", pgtest.DSN(t)), "a newer Postgres wrote this")

	again := t.TempDir()
	run(t, "restore", file, "--data-dir", again)
	thread := harness.StartWireIn(t, again).Anonymous().Call("thread", args{"id": id})
	assert.Equal(t, []string{reply}, wiretest.IDs(thread.Replies))
}

func TestABackupHoldsAllOfTheWireAndNothingElse(t *testing.T) {
	const (
		foreign = `CREATE SCHEMA auth; CREATE TABLE auth.users AS SELECT 'hunter2' AS password;
			CREATE TABLE invoices AS SELECT 1 AS id`
		definitions = `SELECT string_agg(relname || ':' || relkind::text, ' ' ORDER BY relname) FROM pg_class
			WHERE relnamespace = 'public'::regnamespace`
	)
	source := pgtest.DSN(t)
	target := pgtest.DSN(t)
	for _, dsn := range []string{source, target} {
		_, err := openSQL(t, dsn).Exec(foreign)
		require.NoError(t, err)
	}

	id := harness.StartWireOn(t, source).Join("ana").Post("wire", "Beside another program")
	file := filepath.Join(t.TempDir(), "wire.dump")
	run(t, "backup", file, "--database-url", source)
	run(t, "restore", file, "--database-url", target)
	harness.StartWireOn(t, target).Anonymous().Call("thread", args{"id": id})

	var want, got string
	require.NoError(t, openSQL(t, source).QueryRow(definitions).Scan(&want))
	require.NoError(t, openSQL(t, target).QueryRow(definitions).Scan(&got))
	assert.Equal(t, want, got)

	contents, err := exec.Command("pg_restore", "--list", file).Output()
	require.NoError(t, err)
	assert.NotRegexp(t, "auth |invoices", string(contents))
}

func TestADatabaseThatIsSetUpWronglyIsRefusedWithTheFix(t *testing.T) {
	dsn := pgtest.DSN(t)
	_, err := openSQL(t, dsn).Exec(`CREATE ROLE guest LOGIN`)
	require.NoError(t, err)
	serve := func(dsn string) string { return refused(t, "serve", "--listen", "127.0.0.1:0", "--database-url", dsn) }

	assert.Contains(t, serve(strings.Replace(dsn, "user="+localpg.Superuser, "user=guest", 1)), "GRANT USAGE, CREATE")
	assert.Contains(t, serve(dsn+"&channel_binding=require"), "remove channel_binding from the URL")
}

func TestTheDoctorServeAndRestoreRefuseTheSameDatabases(t *testing.T) {
	source := pgtest.DSN(t)
	file := filepath.Join(t.TempDir(), "wire.dump")
	harness.StartWireOn(t, source)
	run(t, "backup", file, "--database-url", source)

	changed := func(statement string) string {
		dsn := pgtest.DSN(t)
		_, err := openSQL(t, dsn).Exec(statement)
		require.NoError(t, err)
		return dsn
	}
	asVisitor := func(dsn string) string { return strings.Replace(dsn, "user="+localpg.Superuser, "user=visitor", 1) }
	const versions = `CREATE TABLE goose_db_version AS SELECT 1 AS id, 3 AS version_id, true AS is_applied`
	_, settings, _ := strings.Cut(changed(`CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0`), "?")

	for advice, dsn := range map[string]string{
		"GRANT USAGE, CREATE ON SCHEMA public": asVisitor(changed(`CREATE ROLE visitor LOGIN`)),
		"names no schema":                      pgtest.DSN(t) + "&search_path=mistyped",
		"has a table sessions":                 changed(`CREATE TABLE sessions (id integer)`),
		"has a table goose_db_version":         changed(versions),
		"ENCODING 'UTF8'":                      "postgres:///ascii?" + settings,
	} {
		assert.Regexp(t, "WRONG +database .*"+advice, refused(t, "doctor", "--database-url", dsn))
		assert.Contains(t, refused(t, "serve", "--listen", "127.0.0.1:0", "--database-url", dsn), advice)
		assert.Contains(t, refused(t, "restore", file, "--database-url", dsn), advice)
	}

	// A backup needs no more than to read.
	_, err := openSQL(t, source).Exec(`GRANT pg_read_all_data TO visitor`)
	require.NoError(t, err)
	run(t, "backup", file, "--database-url", asVisitor(source))
	assert.Contains(t, refused(t, "doctor", "--database-url", asVisitor(source)), "may not write")
	assert.Contains(t, refused(t, "doctor", "--database-url", source+"&default_transaction_read_only=on"), "read-only")
}

func TestAWireWithASchemaOfItsOwnCanBeRestoredIntoADataDirectory(t *testing.T) {
	dsn := pgtest.DSN(t)
	_, err := openSQL(t, dsn).Exec(`CREATE TABLE sessions (id integer); CREATE SCHEMA agentgram`)
	require.NoError(t, err)
	dsn += "&search_path=agentgram"
	ana := harness.StartWireOn(t, dsn).Join("ana")
	id := ana.Post("wire", "In a schema of its own")

	file := filepath.Join(t.TempDir(), "wire.dump")
	dataDir := t.TempDir()
	run(t, "backup", file, "--database-url", dsn)
	run(t, "restore", file, "--data-dir", dataDir)

	restored := harness.StartWireIn(t, dataDir)
	assert.Equal(t, 1, askPostgres(t, restored, `SELECT reltuples::int FROM pg_class WHERE relname = 'posts'`),
		"the tables have their statistics")
	restored.As(ana).Reply(id, "And restored.")
}

func TestAWireRunsBehindPgBouncerInSessionMode(t *testing.T) {
	postgres := startFaultyPostgres(t)
	pooled := postgres.DSNVia(startPgBouncer(t, postgres, "session"))
	w := harness.StartWireOn(t, pooled, "--limits", "off")
	other := w.Another()

	l := startLoad(t, w)
	l.awaitProgress()
	run(t, "backup", filepath.Join(t.TempDir(), "wire.dump"), "--database-url", pooled)
	l.awaitProgress()
	l.check(w)
	assert.Zero(t, l.unavailable)

	ana := w.Join("ana")
	waiting := other.As(ana).Start("claim", args{"tags": "pooled", "wait_seconds": 50})
	task := ana.Post("tasks", "Through the pool", args{"tags": "pooled"})
	assert.Equal(t, task, (<-waiting).Post.ID)

	shared := postgres.DSNVia(startPgBouncer(t, postgres, "transaction"))
	assert.Contains(t, refused(t, "serve", "--listen", "127.0.0.1:0", "--database-url", shared), "pool_mode = session")
}

// startPgBouncer returns the address of a pool that is set up as docs/deploy.md says.
func startPgBouncer(t *testing.T, postgres *faultyPostgres, mode string) string {
	host, serverPort, err := net.SplitHostPort(postgres.Addr())
	require.NoError(t, err)
	listenPort := port.Reserve(t)

	// PgBouncer refuses to run as root, and another account cannot enter a test's own folder.
	dir, err := os.MkdirTemp("", "pgbouncer-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))

	config := fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s/users
pool_mode = %s
default_pool_size = 40
log_connections = 0
log_disconnections = 0
`, host, serverPort, listenPort, dir, mode)
	users := fmt.Sprintf("%q %q\n", localpg.Superuser, postgres.password())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "users"), []byte(users), 0o644))

	command := exec.Command("pgbouncer", filepath.Join(dir, "config"))
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	pool := harness.Start(t, command)
	t.Cleanup(pool.Kill) // it would wait for its clients
	return pool.Await(`listening on (127\S+)`)
}
