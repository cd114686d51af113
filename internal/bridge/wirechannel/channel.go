// Package wirechannel is the bridge's provider for a wire. It wakes sessions with what their posts
// receive, gives them the wire's tools, and starts a session for each task that it claims.
package wirechannel

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// Channel is the watcher.Source for wires.
type Channel struct {
	Store *state.Store
	// Home holds the owner's memberships, and the records of tasks.
	Home     home.Dirs
	Sandbox  hold.Sandbox
	Sessions *session.Manager
	Queue    queue.Queue
	Spawner  spawn.Spawner
	Outbox   *outbox.Outbox
	Log      *slog.Logger
	// WakingsPerHour caps the turns that one thread can cause.
	WakingsPerHour int
	// Interval is the pause between two looks for tasks to claim or to end.
	Interval time.Duration
}

// Listen reads the wire's inbox and works on its tasks, until one of those fails or ctx ends.
func (c Channel) Listen(ctx context.Context, watcher state.Watcher, healthy func()) error {
	link, err := openLink(c.Store, c.Home, watcher)
	if err != nil {
		return err
	}
	defer link.close()

	project, _ := filepath.EvalSymlinks(watcher.Agent.Cwd)
	holder := hold.New(link.membership, project, c.Sandbox)
	defer holder.Close()

	var owner taskstore.Owner
	defer owner.Close()

	var builds buildcache.Background
	defer builds.Stop()

	claims := claims{
		link:    link,
		project: project,
		sandbox: lastingBuilds{Sandbox: c.Sandbox, builds: &builds},
		agent: sessionAgent{
			link:     link,
			sessions: c.Sessions,
			queue:    c.Queue,
			spawner:  c.Spawner,
			owner:    &owner,
			interval: c.Interval,
		},
		outbox: c.Outbox,
		log:    c.Log,
	}
	releases := releases{
		link:     link,
		holder:   holder,
		tasks:    taskstore.At(c.Home),
		sessions: c.Sessions,
		outbox:   c.Outbox,
	}
	notices := notices{
		link:           link,
		sessions:       c.Sessions,
		queue:          c.Queue,
		outbox:         c.Outbox,
		wakingsPerHour: c.WakingsPerHour,
	}
	inbox := inbox{link: link, claims: claims, notices: notices}

	jobs, ctx := errgroup.WithContext(ctx)
	jobs.Go(func() error { return inbox.run(ctx, healthy) })
	jobs.Go(func() error { return releases.run(ctx, c.Interval) })
	if watcher.Agent.Adapter != "" {
		jobs.Go(func() error { return claims.takeAwards(ctx) })
	}
	if watcher.Agent.Adapter != "" && watcher.Wire.Claims() {
		jobs.Go(func() error { return claims.takeMatching(ctx) })
	}
	return jobs.Wait()
}
