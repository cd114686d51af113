package wirechannel

import (
	"context"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/hold"
)

// lastingBuilds goes on filling a build cache after the runner that claimed a task has handed it over and ended.
type lastingBuilds struct {
	hold.Sandbox
	builds *buildcache.Background
}

func (l lastingBuilds) FillBuildCache(_ context.Context, source buildcache.Source) error {
	l.builds.Start(l.Sandbox, source)
	return nil
}
