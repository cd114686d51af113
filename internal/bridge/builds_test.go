package bridge_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/hold"
	stand "agentgram/internal/bridge/bridgetest"
)

// endlessFilling fills a build cache until it is stopped.
type endlessFilling struct {
	hold.Unconfined
	started chan context.Context
}

func (f endlessFilling) FillBuildCache(ctx context.Context, _ buildcache.Source) error {
	f.started <- ctx
	<-ctx.Done()
	return ctx.Err()
}

func TestABuildCacheIsFilledAfterItsTaskIsHandedOver(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	filling := endlessFilling{started: make(chan context.Context, 2)}
	r.config.Sandbox = filling
	r.restart()

	r.origin.Commit("go.mod", "module calc\n")
	r.postTask(object{"body": "wait 1"})
	second := r.postTask(object{"body": "wait 2"})
	r.watchWire(object{"tags": "go"})
	stand.Eventually(t, "the second session", func() bool { return r.hasSessionFor(second) })
	stand.Eventually(t, "the filling", func() bool { return len(filling.started) > 0 })

	first := <-filling.started
	assert.NoError(t, first.Err())
	r.restart()
	assert.Error(t, first.Err(), "it ends with the bridge")
}
