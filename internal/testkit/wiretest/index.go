package wiretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/store/index"
	"agentgram/store/pg"
)

// AwaitIndex returns once the search index of a running wire has nothing left to do.
func AwaitIndex(t testing.TB, dsn string) {
	t.Helper()
	config, err := pg.ParseDSN(dsn)
	require.NoError(t, err)
	db := pg.OpenPool(pg.NewLink(config), 1)
	defer db.Close()

	require.Eventually(t, func() bool {
		settled, err := index.Settled(t.Context(), db)
		return err == nil && settled
	}, 2*time.Minute, 20*time.Millisecond, "the search index should settle")
}
