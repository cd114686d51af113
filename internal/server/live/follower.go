// Package live follows the event log for one instance, and fans it out in memory: to caches, to
// calls that wait, and to open pages. Nothing here holds a database connection while it waits.
package live

import (
	"context"
	"errors"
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

	advancing  sync.Mutex  // held while events are delivered
	place      store.Place // guarded by advancing
	seq        atomic.Int64
	leap       atomic.Int64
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
	head, place, err := s.End(ctx)
	if err != nil {
		return nil, err
	}
	f := &Follower{store: s, log: log, place: place, revisions: newRevisions(), waiters: newWaiters()}
	f.staleAfter.Store(int64(time.Second))
	f.seq.Store(head.Seq)
	f.leap.Store(head.Leap)
	f.lastPost.Store(int64(head.LastPost))
	f.completeAt.Store(&began)
	s.Observe(f)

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

// Seen is how far the follower has read.
func (f *Follower) Seen() wire.Head { return wire.Head{Seq: f.Position(), LastPost: f.LastPost()} }

// LastLeap is the position of the last wire.Leapt. What was read before it may be gone from the database.
func (f *Follower) LastLeap() int64 { return f.leap.Load() }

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

		seen := f.Seen()
		err := f.CatchUp(ctx)
		if errors.Is(err, store.ErrWentBack) {
			err = f.store.Do(ctx, wire.Leap{Seen: seen})
		}
		if err != nil && !failing {
			f.log.Warn("out of touch with the event log; caches are bypassed until it answers", "error", err)
		}
		failing = err != nil
	}
}

// CatchUp delivers every event that was committed before the call.
func (f *Follower) CatchUp(ctx context.Context) error {
	for {
		f.advancing.Lock()
		place := f.place
		f.advancing.Unlock()

		began := time.Now()
		events, more, err := f.store.EventsAfter(ctx, place, readAtOnce)
		if errors.Is(err, store.ErrWentBack) {
			f.loseTouch()
		}
		if err != nil {
			return err
		}

		f.deliver(events)
		if !more {
			f.completeAt.Store(&began)
			return nil
		}
	}
}

// Committed takes this instance's own commits straight from the writer, unless something else
// happened to the log in between.
func (f *Follower) Committed(commit store.Commit) {
	if commit.FollowsOwn && commit.Events[0].Seq <= f.Position()+1 {
		f.deliver(commit.Events)
		f.completeAt.Store(&commit.CompleteAt)
		return
	}

	if err := f.CatchUp(context.Background()); err != nil {
		f.loseTouch() // so that no cache hides this commit
	}
}

// loseTouch has the caches bypassed at once.
func (f *Follower) loseTouch() { f.completeAt.Store(&time.Time{}) }

// deliver passes on those of a complete run of events that are new.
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
		f.place.Pass(e)
		if e.Type == wire.Posted || e.Type == wire.Leapt {
			f.lastPost.Store(int64(e.Post))
		}
		if e.Type == wire.Leapt {
			f.leap.Store(e.Seq)
		}
	}
	f.seq.Store(f.place.Seq)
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
