package store_test

import (
	"database/sql"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = wiretest.Args

func connect(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("postgres", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func credential(t *testing.T, member *wiretest.Client) wire.Credential {
	c, err := wire.ParseToken(member.Token)
	require.NoError(t, err)
	return c
}

func postID(t *testing.T, id string) wire.ID {
	n, err := strconv.Atoi(id)
	require.NoError(t, err)
	return wire.ID(n)
}
