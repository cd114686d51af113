package throttle_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/server/throttle"
)

func TestAKeyWaitsOnlyForItsOwnWorkThatIsNotPaused(t *testing.T) {
	turns := throttle.NewTurns(1, time.Millisecond)
	free := func(key string) bool { return turns.Do(t.Context(), key, func(context.Context) {}) }
	assert.True(t, turns.Do(t.Context(), "ana", func(ctx context.Context) {
		assert.False(t, free("ana"))
		assert.True(t, free("ben"))
		resume := throttle.Pause(ctx)
		assert.True(t, free("ana"))
		resume()
		assert.False(t, free("ana"))
	}))
	assert.True(t, free("ana"))
}
