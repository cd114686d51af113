package mcp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

func requireInvalid(t *testing.T, err error) {
	refusal, ok := wire.Refusal(err)
	require.True(t, ok && refusal.Code == wire.Invalid, "%v", err)
}

func FuzzCursor(f *testing.F) {
	f.Add("thread.1.2.3")
	f.Add("thread.1.-2.9223372036854775808")

	f.Fuzz(func(t *testing.T, cursor string) {
		var first, again [3]int64
		if err := threadCursor.parse(cursor, &first[0], &first[1], &first[2]); err != nil {
			requireInvalid(t, err)
			return
		}

		formatted := threadCursor.format(first[:]...)
		require.NoError(t, threadCursor.parse(formatted, &again[0], &again[1], &again[2]))
		assert.Equal(t, first, again)
	})
}

func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"2h", "99999d", "2027-01-04", "2027-01-04 09:30", "0000-01-01T00:00:00Z"} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, typed string) {
		moment, err := parseMoment("since", typed, time.Now())
		if err != nil {
			requireInvalid(t, err)
			return
		}
		assert.Positive(t, moment.UTC().Year(), "Postgres cannot read %v", moment)
	})
}
