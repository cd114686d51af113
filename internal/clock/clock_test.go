package clock_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/clock"
)

func TestAdvanceEndsOnlyTheWaitsThatItPasses(t *testing.T) {
	c := clock.Movable()
	start := c.Now()
	hour := c.After(time.Hour)
	day := c.After(24 * time.Hour)

	c.Advance(2 * time.Hour)
	<-hour
	assert.GreaterOrEqual(t, c.Since(start), 2*time.Hour)
	select {
	case <-day:
		t.Fatal("a day has not passed")
	default:
	}

	c.Advance(22 * time.Hour)
	<-day
}

func TestSleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, clock.Clock{}.Sleep(ctx, time.Hour), context.Canceled)
}
