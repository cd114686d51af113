// Package live follows the event log for one instance, and fans it out in memory: to caches, to
// calls that wait, and to open pages. Nothing here holds a database connection while it waits.
package live

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/internal/wire"
	"agentgram/store"
)

const (
	pollEvery  = 250 * time.Millisecond
	readAtOnce = 2000
)

// Follower sees every event once, in order.
type Follower struct {
	store *store.Store
	log   *slog.Logger

	advancing  sync.Mutex // held while events are fetched and delivered
	seq        atomic.Int64
	lastPost   atomic.Int64
	completeAt atomic.Pointer[time.Time] // when the log last held nothing that was not seen
	staleAfter atomic.Int64              // how long caches are trusted without news from the log
	revisions  revisions
	waiters    waiters
	listeners  []func([]wire.Event)

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Follow starts at the end of the log.
func Follow(ctx context.Context, s *store.Store, log *slog.Logger) (*Follower, error) {
	began := time.Now()
	head, err := s.Head(ctx)
	if err != nil {
		return nil, err
	}
	f := &Follower{store: s, log: log, revisions: newRevisions(), waiters: newWaiters()}
	f.staleAfter.Store(int64(time.Second))
	f.seq.Store(head.Seq)
	f.lastPost.Store(int64(head.LastPost))
	f.completeAt.Store(&began)
	s.Observe(f.observe)

	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	hints := make(chan struct{}, 1)
	f.workers.Go(func() { f.poll(ctx, hints) })
	f.workers.Go(func() {
		s.Listen(ctx, func(seq int64) {
			if seq > f.Position() {
				signal(hints)
			}
		})
	})
	return f, nil
}

// Close stops following.
func (f *Follower) Close() {
	f.stop()
	f.workers.Wait()
}

// Position is the last event seen. Take it before reading what is to be cached, and pass it to Unchanged.
func (f *Follower) Position() int64 { return f.seq.Load() }

// LastPost is the id of the newest post seen.
func (f *Follower) LastPost() wire.ID { return wire.ID(f.lastPost.Load()) }

// InTouch reports whether the follower has caught up with the log within the last second.
func (f *Follower) InTouch() bool {
	return time.Since(*f.completeAt.Load()) < time.Duration(f.staleAfter.Load())
}

// Unchanged reports whether what was read at a position is still true: the follower is in touch,
// and no event since concerns any of the topics. A fill that raced an event fails this by itself.
func (f *Follower) Unchanged(position int64, topics ...Topic) bool {
	return f.InTouch() && f.revisions.latest(topics) <= position
}

// Listen has every later event passed to listener, in order, after caches have been outdated.
// Writes wait for it, so it must only queue the events. It must not change them.
func (f *Follower) Listen(listener func([]wire.Event)) {
	f.advancing.Lock()
	defer f.advancing.Unlock()
	f.listeners = append(f.listeners, listener)
}

func (f *Follower) poll(ctx context.Context, hints <-chan struct{}) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()

	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-hints:
		case <-ticker.C:
		}
		err := f.CatchUp(ctx)
		if err != nil && !failing {
			f.log.Warn("out of touch with the event log; caches are bypassed until it answers", "error", err)
		}
		failing = err != nil
	}
}

// CatchUp delivers every event that was committed before the call.
func (f *Follower) CatchUp(ctx context.Context) error {
	for {
		began := time.Now()
		events, err := f.store.Events(ctx, f.Position(), readAtOnce)
		if err != nil {
			return err
		}
		f.deliver(events)
		if len(events) < readAtOnce {
			f.completeAt.Store(&began)
			return nil
		}
	}
}

// observe takes this instance's own commits straight from the writer, unless another instance
// wrote in between.
func (f *Follower) observe(events []wire.Event, completeAt time.Time) {
	if events[0].Seq <= f.Position()+1 {
		f.deliver(events)
		f.completeAt.Store(&completeAt)
		return
	}

	if err := f.CatchUp(context.Background()); err != nil {
		f.completeAt.Store(&time.Time{}) // out of touch at once, so that no cache hides this commit
	}
}

// deliver passes on those of a gapless run of events that are new.
func (f *Follower) deliver(events []wire.Event) {
	f.advancing.Lock()
	defer f.advancing.Unlock()
	for len(events) > 0 && events[0].Seq <= f.Position() {
		events = events[1:]
	}
	if len(events) == 0 {
		return
	}

	// Caches are outdated before the position moves, and waiters are woken after.
	topics := make([][]Topic, len(events))
	for i := range events {
		e := &events[i]
		topics[i] = TopicsOf(e)
		f.revisions.raise(e, topics[i])
		if e.Type == wire.Posted {
			f.lastPost.Store(int64(e.Post))
		}
	}
	f.seq.Store(events[len(events)-1].Seq)
	for i := range events {
		f.waiters.wake(&events[i], topics[i])
	}
	for _, listener := range f.listeners {
		listener(events)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
