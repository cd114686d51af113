package desk

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/status"
)

// Wires keeps a follower running for each wire that this machine is a member of, while there is an owner to tell.
type Wires struct {
	Items Items
	Home  home.Dirs
	// Interval is how often it looks for a new wire or a new owner.
	Interval time.Duration
	Group    *background.Group
	Log      *slog.Logger

	mu        sync.Mutex
	followers map[subject]*follower
	// unreadable is why some membership could not be read.
	unreadable error
}

// subject is what one follower works for. If any of it changes, another follower takes over.
type subject struct {
	wire, token string
	owner       state.Person
}

// Run returns when ctx ends.
func (w *Wires) Run(ctx context.Context) {
	for {
		w.adjust(ctx)
		if err := w.Items.Store.Clock().Sleep(ctx, w.Interval); err != nil {
			return
		}
	}
}

func (w *Wires) adjust(ctx context.Context) {
	wanted, unreadable := w.subjects()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.unreadable = unreadable

	running := map[subject]*follower{}
	for _, s := range wanted {
		running[s] = w.followers[s]
		if running[s] == nil {
			running[s] = w.start(ctx, s)
		}
	}
	for s, f := range w.followers {
		if running[s] == nil {
			f.stop()
		}
	}
	w.followers = running
}

func (w *Wires) subjects() ([]subject, error) {
	owner, found := w.Items.owner()
	if !found {
		return nil, nil
	}

	stored, err := client.StoredCredentials(w.Home)
	var subjects []subject
	for _, credentials := range stored {
		subjects = append(subjects, subject{wire: credentials.Wire, token: credentials.Token, owner: owner})
	}
	return subjects, err
}

func (w *Wires) start(ctx context.Context, s subject) *follower {
	ctx, stop := context.WithCancel(ctx)
	f := &follower{subject: s, items: w.Items, home: w.Home, interval: w.Interval, log: w.Log, stop: stop}
	f.report(status.Notice, "connecting")
	w.Group.Go(func(context.Context) { f.run(ctx) })
	return f
}

// Checks says how each wire's desk is doing.
func (w *Wires) Checks(context.Context) []status.Check {
	if _, found := w.Items.owner(); !found {
		const why = "nobody gets it: it is off, or nobody has paired; see desk_set"
		return []status.Check{status.Checkf(status.Notice, "desk", why)}
	}

	w.mu.Lock()
	defer w.mu.Unlock()

	var checks []status.Check
	for f := range maps.Values(w.followers) {
		checks = append(checks, *f.health.Load())
	}
	slices.SortFunc(checks, func(a, b status.Check) int { return cmp.Compare(a.Name, b.Name) })

	if w.unreadable != nil {
		checks = append(checks, status.Checkf(status.Failing, "desk", "%v", w.unreadable))
	}
	if len(checks) == 0 {
		checks = append(checks, status.Checkf(status.Notice, "desk", "this machine is on no wire yet"))
	}
	return checks
}
