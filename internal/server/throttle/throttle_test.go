package throttle_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/server/throttle"
)

func TestAWindowAllowsExactlyItsLimitInAnyMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 3
		now := time.Unix(1e9, 0)
		window := throttle.NewWindow(limit, time.Minute, func() time.Time { return now })
		allowed := map[string][]time.Time{}
		for range 60 {
			now = now.Add(time.Duration(rapid.IntRange(0, 4).Draw(t, "pause")) * 5 * time.Second)
			key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
			var wait time.Duration
			if calls := allowed[key]; len(calls) >= limit {
				wait = max(0, calls[len(calls)-limit].Add(time.Minute).Sub(now))
			}
			retryAfter, ok := window.Allow(key)
			require.Equal(t, wait, retryAfter)
			require.Equal(t, wait == 0, ok)
			if ok {
				allowed[key] = append(allowed[key], now)
			}
		}
	})
}
