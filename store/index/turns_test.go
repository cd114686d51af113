package index_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
	"agentgram/store/index"
)

func TestCostlySearchesHoldUpOnlyEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := index.NewTurns()
		ctx, leave := context.WithCancel(t.Context())
		defer leave()

		outcomes := make(chan error, 32)
		for range cap(outcomes) {
			go func() {
				turn, err := turns.Take(ctx)
				defer turn.End()
				if err == nil {
					err = turn.Spend(ctx, time.Second)
				}
				outcomes <- err
				<-ctx.Done()
			}()
		}
		synctest.Wait()
		working := len(outcomes)
		require.Contains(t, []int{1, 2}, working)

		began := time.Now()
		quick, err := turns.Take(ctx)
		require.NoError(t, err)
		require.NoError(t, quick.Spend(ctx, time.Millisecond))
		quick.End()
		require.Equal(t, began, time.Now(), "the bubble's clock moves only while everything waits")

		for range working {
			require.NoError(t, <-outcomes)
		}
		refusal, _ := wire.Refusal(<-outcomes)
		require.Equal(t, wire.RateLimited, refusal.Code)
	})
}

func TestAnOrdinarySearchDoesNotWaitForAWholeFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := index.NewTurns()
		search := func(work time.Duration) error {
			turn, err := turns.Take(t.Context())
			defer turn.End()
			if err == nil {
				err = turn.Spend(t.Context(), work)
			}
			if err == nil {
				time.Sleep(work) // on the bubble's clock
			}
			return err
		}

		var flood sync.WaitGroup
		defer time.Sleep(time.Second) // for the last rest to end
		defer flood.Wait()
		for range 32 {
			flood.Go(func() { _ = search(time.Second) })
		}
		synctest.Wait()

		began := time.Now()
		require.NoError(t, search(10*time.Millisecond))
		require.Less(t, time.Since(began), 2*time.Second)
	})
}
