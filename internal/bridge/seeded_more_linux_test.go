//go:build e2e

package bridge_test

import (
	"fmt"
	"testing"
)

func TestEveryReplyReachesItsSessionOnLongerDays(t *testing.T) {
	for seed := uint64(2); seed < 6; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			playRandomDay(t, seed, 150)
		})
	}
}
