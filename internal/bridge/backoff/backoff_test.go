package backoff_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/provider"
)

func TestThePauseDoublesUpToItsLimitUnlessTheProviderAsksForMore(t *testing.T) {
	policy := backoff.Policy{First: time.Second, Longest: time.Minute}
	for failures, seconds := range map[int]time.Duration{0: 1, 1: 1, 2: 2, 4: 8, 7: 60, 300: 60} {
		assert.Equal(t, seconds*time.Second, policy.Pause(failures, nil), failures)
	}
	assert.Equal(t, time.Hour, policy.Pause(1, &provider.Refusal{RetryAfter: time.Hour}))
}

func TestOnlyWhatMayStillWorkIsTriedAgain(t *testing.T) {
	policy := backoff.Policy{First: time.Nanosecond, Longest: time.Nanosecond}
	for failure, want := range map[error]int{nil: 1, provider.Refuse("no"): 1, errors.New("down"): 3} {
		var attempts int
		err := policy.Do(t.Context(), 3, func(context.Context) error {
			attempts++
			return failure
		})
		assert.Equal(t, failure, err)
		assert.Equal(t, want, attempts)
	}
}
