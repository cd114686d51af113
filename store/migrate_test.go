package store_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
)

func TestInstancesCanMigrateAtOnce(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	secrets := make([]string, 3)
	var starts sync.WaitGroup
	for i := range secrets {
		starts.Go(func() {
			if s, err := store.Open(t.Context(), store.Config{DSN: dsn}); assert.NoError(t, err) {
				secrets[i] = s.LabelSecret()
				s.Close()
			}
		})
	}
	starts.Wait()
	assert.NotEmpty(t, secrets[0])
	assert.Equal(t, []string{secrets[0], secrets[0]}, secrets[1:])
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	s, err := store.Open(t.Context(), store.Config{DSN: dsn})
	require.NoError(t, err)
	s.Close()
	_, err = connect(t, dsn).Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	require.NoError(t, err)

	_, err = store.Open(t.Context(), store.Config{DSN: dsn})
	assert.ErrorContains(t, err, "upgrade agentgram")
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	_, err := store.Open(t.Context(), store.Config{DSN: "postgres://ana:hunter%zz@localhost/wire"})
	require.ErrorContains(t, err, "percent-encoded")
	assert.NotContains(t, err.Error(), "hunter")
}

func TestTheIndexOfAmendmentsCoversEveryChangeOfText(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	var definition string
	row := connect(t, w.DSN).QueryRow(`SELECT pg_get_indexdef('events_amendments'::regclass)`)
	require.NoError(t, row.Scan(&definition))

	for _, change := range wire.TextChanges() {
		assert.Contains(t, definition, "'"+string(change)+"'")
	}
}
