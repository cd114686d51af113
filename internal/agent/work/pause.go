package work

import (
	"context"
	"errors"
	"sync"
	"time"

	"agentgram/internal/agent/headless"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	firstPause   = time.Second
	longestPause = 5 * time.Minute
	// longestPauseForWire is short, since asking costs nothing and leases run meanwhile.
	longestPauseForWire = 15 * time.Second
)

// pauses lets one worker's fault hold back the others' claims, which would only meet it too.
type pauses struct {
	clock    clock.Clock
	events   *events
	spending context.Context // no pause outlasts it

	mu    sync.Mutex
	until time.Time
}

func (all *pauses) awaitOthers(ctx context.Context) error {
	all.mu.Lock()
	until := all.until
	all.mu.Unlock()
	return sleepUntil(ctx, all.clock, until)
}

func (all *pauses) holdBack(until time.Time) {
	all.mu.Lock()
	defer all.mu.Unlock()

	if until.After(all.until) {
		all.until = until
	}
}

// pause is one worker's wait for a fault to pass. It grows with each try that fails.
type pause struct {
	all    *pauses
	worker string
	task   wire.ID

	mu     sync.Mutex
	reason string // "" while there is no pause
	since  time.Time
	length time.Duration
}

func (all *pauses) of(worker string, task wire.ID) *pause {
	return &pause{all: all, worker: worker, task: task}
}

// wait says why, unless it has said so already, and returns when it is time for the next try.
func (p *pause) wait(ctx context.Context, fault error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx, cancel := whileBoth(ctx, p.all.spending)
	defer cancel()

	until := p.begin(fault)
	if _, isAgents := errors.AsType[*headless.Fault](fault); isAgents {
		p.all.holdBack(until)
	}
	return sleepUntil(ctx, p.all.clock, until)
}

func (p *pause) begin(fault error) (until time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()

	now := wallTime(p.all.clock)
	end := knownEnd(fault, now)
	if p.reason == "" {
		p.since = now
	}
	if p.reason != fault.Error() {
		p.reason = fault.Error()
		p.all.events.send(Event{Kind: Paused, Worker: p.worker, Task: p.task, Text: p.reason, Until: end})
	}

	p.length = min(max(2*p.length, firstPause), longestPause)
	if _, isAway := errors.AsType[*awayError](fault); isAway {
		p.length = min(p.length, longestPauseForWire)
	}
	if end.After(now.Add(p.length)) {
		return end
	}
	return now.Add(p.length)
}

// knownEnd is when a fault says that it will be over, or zero.
func knownEnd(fault error, now time.Time) time.Time {
	if agents, ok := errors.AsType[*headless.Fault](fault); ok {
		return agents.Until
	}
	if refusal, ok := protocol.AsRefusal(fault); ok && refusal.RetryAfterSeconds > 0 {
		return now.Add(time.Duration(refusal.RetryAfterSeconds) * time.Second)
	}
	return time.Time{}
}

// end is for a try that has succeeded.
func (p *pause) end() {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.reason != "" {
		p.all.events.send(Event{Kind: Resumed, Worker: p.worker, Task: p.task})
	}
	p.reason = ""
	p.length = 0
}

func (p *pause) isOn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reason != ""
}

// outlasts tells whether the pause has taken longer than limit, or the fault says that it will.
func (p *pause) outlasts(limit time.Duration, fault error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	now := wallTime(p.all.clock)
	return knownEnd(fault, now).After(now.Add(limit)) || (p.reason != "" && now.Sub(p.since) > limit)
}

// whileBoth returns a context that ends with ctx or with other.
func whileBoth(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if other.Err() != nil {
		cancel()
	}
	forget := context.AfterFunc(other, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}
