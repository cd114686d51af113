package state

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"agentgram/internal/clock"
)

// readsWhole checks that a table has records, and that each keeps every field when read and written again.
func readsWhole[T any](t *testing.T, tx *Tx, unread map[string]bool, table Table[T]) {
	for key, record := range table.Scan(tx, "") {
		delete(unread, string(table))
		again, err := json.Marshal(record)
		require.NoError(t, err)
		assert.JSONEq(t, string(table.value(tx, key)[crc32.Size:]), string(again), table)
	}
}

// The file was written by a bridge of format 1. It is never made again: later versions must read it.
func TestAFileOfTheFirstFormatOpensWhole(t *testing.T) {
	content, err := os.ReadFile("testdata/format1.db")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "bridge.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	s, err := Open(path, clock.Clock{})
	require.NoError(t, err)
	defer s.Close()

	require.NoError(t, s.View(func(tx *Tx) {
		unread := map[string]bool{}
		require.NoError(t, tx.raw.ForEach(func(name []byte, _ *bolt.Bucket) error {
			unread[string(name)] = true
			return nil
		}))
		require.Len(t, unread, 21)
		for _, table := range []Table[string]{meta, bound, "claims", Holds} {
			readsWhole(t, tx, unread, table)
		}
		readsWhole(t, tx, unread, Credentials)
		readsWhole(t, tx, unread, Imports)
		readsWhole(t, tx, unread, Endpoints)
		readsWhole(t, tx, unread, Watchers)
		readsWhole(t, tx, unread, Cursors)
		readsWhole(t, tx, unread, Bindings)
		readsWhole(t, tx, unread, Sessions)
		readsWhole(t, tx, unread, queues)
		readsWhole(t, tx, unread, Turns)
		readsWhole(t, tx, unread, SetAside)
		readsWhole(t, tx, unread, Seen)
		readsWhole(t, tx, unread, Sent)
		readsWhole(t, tx, unread, Outbox)
		readsWhole(t, tx, unread, Failed)
		readsWhole(t, tx, unread, Posts)
		readsWhole(t, tx, unread, Drafts)
		readsWhole(t, tx, unread, Wakings)
		assert.Empty(t, slices.Collect(maps.Keys(unread)))
	}))
}
