//go:build e2e

package wire_test

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

const diskBytes = 128 << 20

// smallDisk returns the path of a tmpfs that is mounted in a namespace of its own.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	holder := harness.Start(t, exec.Command("bwrap", "--dev-bind", "/", "/", "--die-with-parent",
		"--size", strconv.Itoa(diskBytes), "--tmpfs", dir,
		"sh", "-c", "echo $$; exec sleep 600"))
	return filepath.Join("/proc", holder.Await(`^(\d+)\n`), "root", dir)
}

func TestAFullDiskIsAnErrorAndNoDamage(t *testing.T) {
	disk := smallDisk(t)
	w := harness.StartWireIn(t, disk, "--limits", "off")
	l := startLoad(t, w)
	filler := filepath.Join(disk, "filler")
	fill := func() {
		l.awaitProgress()
		require.ErrorIs(t, os.WriteFile(filler, make([]byte, diskBytes), 0o600), syscall.ENOSPC)
	}

	// A table that cannot grow fails its statement.
	fill()
	l.awaitRefusal()
	w.Await("No space left on device")
	require.NotEmpty(t, w.Anonymous().Call("read", nil).Posts, "reading goes on")
	require.NoError(t, os.Remove(filler))

	// A write-ahead log that cannot grow brings Postgres down, and keeps it from starting.
	inPostgres(t, w, func(db *sql.DB) {
		fill()
		_, _ = db.Exec(`SELECT pg_switch_wal()`) // Postgres may be down before it answers
	})
	w.Await("Postgres has stopped; starting it again")
	l.awaitRefusal()
	require.NoError(t, os.Remove(filler))

	l.awaitProgress()
	l.check(w)
	askPostgres(t, w, `CREATE EXTENSION amcheck; SELECT count(bt_index_check(c.oid, true))
		FROM pg_class c JOIN pg_am am ON am.oid = relam
		WHERE amname = 'btree' AND relnamespace = 'public'::regnamespace`)
}
