package localpg

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	holderVariable = "LOCALPG_TEST_HOLD"
	waitLimit      = 30 * time.Second
)

// With holderVariable set, the test binary is another process that uses that data directory.
func TestMain(m *testing.M) {
	dir := os.Getenv(holderVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := Start(context.Background(), dir)
	fmt.Println(err)
	if err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = server.Close()
	}
}

// startHolder returns a function that kills the new process with SIGKILL.
func startHolder(t *testing.T, dir string) (kill func()) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), holderVariable+"="+dir)
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	kill = func() { killAndWait(cmd) }
	t.Cleanup(kill)
	outcome, _ := bufio.NewReader(stdout).ReadString('\n')
	require.Equal(t, "<nil>\n", outcome)
	return kill
}

func killAndWait(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func start(t *testing.T, dir string) *Server {
	server, err := Start(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

func try(server *Server, statement string) (value string, err error) {
	db, err := sql.Open("postgres", server.DSN())
	if err != nil {
		return "", err
	}
	defer db.Close()

	err = db.QueryRow(statement).Scan(&value)
	return value, err
}

func query(t *testing.T, server *Server, statement string) string {
	t.Helper()
	value, err := try(server, statement)
	require.NoError(t, err)
	return value
}

const (
	writeNote = "CREATE TABLE notes AS SELECT 'kept' AS note; TABLE notes"
	readNote  = "TABLE notes"
)

// requireNoProcess waits until Postgres has let go of its data, and its shell of the pipe.
func requireNoProcess(t *testing.T, h home) {
	t.Helper()
	require.Eventually(t, func() bool {
		pipe, err := os.OpenFile(h.pipe(), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		_ = pipe.Close()
		return errors.Is(err, syscall.ENXIO) && !h.isRunning()
	}, waitLimit, pollPeriod)
}

func TestAServerIsPrivateDurableAndReachableFromAnyPath(t *testing.T) {
	t.Parallel()
	closed := filepath.Join(t.TempDir(), "closed to others")
	require.NoError(t, os.Mkdir(closed, 0o700))
	dir := filepath.Join(closed, strings.Repeat("long, 'odd' $é&+%", 8))
	server := start(t, dir)
	query(t, server, writeNote)

	settings := query(t, server, `SELECT format('%s %s %s [%s] %s',
		current_setting('fsync'), current_setting('synchronous_commit'), current_setting('full_page_writes'),
		current_setting('listen_addresses'), lower('Ж'))`)
	assert.Equal(t, "on on on [] ж", settings)

	for _, path := range []string{string(server.home), server.home.data(), server.linkDir} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.EqualValues(t, 0o700, info.Mode().Perm(), path)
	}
	_, err := try(server, "SELECT 'pelican' || 1/(random() * 0)::int")
	require.Error(t, err)
	assert.NotContains(t, server.home.logTail(), "pelican")

	require.NoError(t, server.Close())
	assert.NoFileExists(t, server.home.pidFile(), "Close waits for a clean shutdown")
	assert.NoDirExists(t, server.linkDir)
	requireNoProcess(t, server.home)

	// A path that is short enough needs no link, so its odd characters reach the DSN.
	short, err := os.MkdirTemp("/tmp", "a b+&='é-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(short)) })
	require.NoError(t, os.Symlink(dir, filepath.Join(short, "wire")))
	server = start(t, filepath.Join(short, "wire"))
	assert.Empty(t, server.linkDir)
	assert.Equal(t, "kept", query(t, server, readNote))
	pgDump, err := server.Program(t.Context(), "pg_dump")
	require.NoError(t, err)
	dump, err := exec.Command(pgDump, server.DSN()).CombinedOutput()
	require.NoError(t, err, string(dump))
	assert.Contains(t, string(dump), "kept")
}

func TestAServerLivesExactlyAsLongAsItsUsers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	servers := make([]*Server, 4)
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() { servers[i], _ = Start(t.Context(), dir) })
	}
	starting.Wait()
	require.NotContains(t, servers, (*Server)(nil))
	h := servers[0].home
	query(t, servers[0], writeNote)
	for _, server := range servers {
		assert.Equal(t, "kept", query(t, server, readNote), "all share one, whoever started it")
		require.NoError(t, server.Close())
	}
	require.False(t, h.isRunning())

	kill := startHolder(t, dir)
	pid := h.postmaster().pid
	sharer := start(t, dir)
	kill()
	assert.Equal(t, "kept", query(t, sharer, readNote))
	assert.Equal(t, pid, h.postmaster().pid, "it outlives the process that started it")
	require.NoError(t, sharer.Close())

	startHolder(t, dir)()
	startHolder(t, dir)() // at once, while the last one is still shutting down
	requireNoProcess(t, h)
	assert.NoFileExists(t, h.pidFile())
}

func TestAKilledPostgresComesBackWithItsData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir)
	query(t, server, writeNote)
	pid := server.home.postmaster().pid
	leftBehind, err := os.ReadFile(server.home.pidFile())
	require.NoError(t, err)

	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.Eventually(t, func() bool {
		note, _ := try(server, readNote)
		return note == "kept" && server.home.postmaster().pid != pid
	}, waitLimit, pollPeriod)
	require.NoError(t, server.Close())
	requireNoProcess(t, server.home)

	// After a reboot, the id in the lock file can belong to any other process of that account.
	other := exec.Command("sleep", "60")
	account, err := accountFor(server.home.data())
	require.NoError(t, err)
	other.Dir = "/"
	other.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	require.NoError(t, other.Start())
	defer killAndWait(other)

	stale := strings.Replace(string(leftBehind), strconv.Itoa(pid), strconv.Itoa(other.Process.Pid), 1)
	require.NoError(t, os.WriteFile(server.home.pidFile(), []byte(stale), 0o600))
	server = start(t, dir)
	assert.Equal(t, "kept", query(t, server, readNote))
	require.NoError(t, server.Close())

	require.NoError(t, appendTo(filepath.Join(server.home.data(), "postgresql.conf"), "work_mem = lots\n"))
	_, err = Start(t.Context(), dir)
	assert.ErrorContains(t, err, `"work_mem"`, "a failed start gives Postgres's own reason")
}

func TestADataDirectoryThatCannotBeUsedIsLeftAlone(t *testing.T) {
	t.Parallel()
	for file, message := range map[string]string{
		"notes.txt":  "is not a whole database",
		"PG_VERSION": "postgres of Postgres 99 is not installed",
	} {
		dir := t.TempDir()
		data := filepath.Join(dir, "postgres", "data")
		require.NoError(t, os.MkdirAll(data, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(data, file), []byte("99\n"), 0o600))
		_, err := Start(t.Context(), dir)
		assert.ErrorContains(t, err, message)
		entries, err := os.ReadDir(data)
		require.NoError(t, err)
		require.Len(t, entries, 1)
		assert.Equal(t, file, entries[0].Name())
	}
}
