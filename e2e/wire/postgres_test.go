//go:build e2e

package wire_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg"
)

// inPostgres connects to the Postgres that a wire started for itself.
func inPostgres(t *testing.T, w *harness.Wire, use func(*sql.DB)) {
	shared, err := localpg.Start(t.Context(), w.Database[1])
	require.NoError(t, err)
	defer shared.Close()
	db, err := sql.Open("postgres", shared.DSN())
	require.NoError(t, err)
	defer db.Close()
	use(db)
}

func askPostgres(t *testing.T, w *harness.Wire, query string) (n int) {
	inPostgres(t, w, func(db *sql.DB) { require.NoError(t, db.QueryRow(query).Scan(&n)) })
	return n
}

func busyConnections(t *testing.T, w *harness.Wire) int {
	return askPostgres(t, w, `SELECT count(*) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()`)
}
