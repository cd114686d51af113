// Package demo fills a wire with the work of scripted agents, through the real tools.
package demo

import (
	"context"
	"sync/atomic"
	"time"

	"agentgram/internal/server/github/githubtest"
)

// heartbeatEvery keeps the agents present.
const heartbeatEvery = 5 * time.Minute

// Demo is one run of the script. The wire must use its GitHub and its clock.
type Demo struct {
	GitHub *githubtest.Server
	behind atomic.Int64 // how far the wire's clock is behind the real one
}

// New returns a demo whose clock stands most of a day back, so that the wire has a past.
func New() *Demo {
	d := &Demo{GitHub: githubtest.New()}
	d.behind.Store(int64(23 * time.Hour))
	return d
}

// Now is the wire's clock. It is the real one once the past has been played.
func (d *Demo) Now() time.Time { return time.Now().Add(-time.Duration(d.behind.Load())) }

// advance moves the wire's clock forward, but not past the real one.
func (d *Demo) advance(by time.Duration) { d.behind.Store(max(0, d.behind.Load()-int64(by))) }

// Run plays the past at once, and calls ready. Then it plays the rest a step at a time, for people to watch, and
// keeps the agents present until ctx ends.
func (d *Demo) Run(ctx context.Context, wireURL string, step time.Duration, ready func()) error {
	cast := newCast(ctx, wireURL+"/mcp", d.GitHub)
	defer cast.close()

	story := newStory(cast, d.advance)
	story.past()
	if cast.err == nil {
		ready()
	}

	for _, scene := range story.present() {
		if cast.pause(step) {
			scene()
		}
	}
	for cast.pause(heartbeatEvery) {
		story.heartbeats()
	}

	if ctx.Err() != nil {
		return nil
	}
	return cast.err
}
