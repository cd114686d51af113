package pgtest_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func run(t *testing.T, dsn, statement string) error {
	t.Helper()
	db, err := sql.Open("postgres", dsn)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}

func TestEachDatabaseIsEmptyAndEndsWithItsTest(t *testing.T) {
	t.Parallel()
	var dsn string
	for range 3 {
		t.Run("create", func(t *testing.T) {
			dsn = pgtest.DSN(t)
			require.NoError(t, run(t, dsn, "CREATE TABLE notes (n int)"))
		})
	}
	require.ErrorContains(t, run(t, dsn, "SELECT 1"), "does not exist")
}

func TestTCPServerKeepsItsDataAcrossStopAndCrash(t *testing.T) {
	t.Parallel()
	pg := pgtest.StartTCP(t)
	require.NoError(t, run(t, pg.DSN(), "CREATE TABLE notes (n int)"))
	require.ErrorContains(t, run(t, strings.Replace(pg.DSN(), "@", "x@", 1), "SELECT 1"), "password")
	for _, end := range []func(){pg.Crash, pg.Stop} {
		end()
		require.ErrorContains(t, run(t, pg.DSN(), "SELECT 1"), "refused")
		pg.Start()
		require.NoError(t, run(t, pg.DSN(), "TABLE notes"))
	}
}
