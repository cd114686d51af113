package live

import (
	"cmp"
	"container/list"
	"context"
	"iter"
	"slices"
	"sync"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

// waiter is a call that waits for an event.
type waiter struct {
	ticket int64 // its place in the order of arrival
	wants  func(*wire.Event) bool
	woken  chan struct{}
	offers []offer // only for takers
}

// offer is a task that became free, on its way along the takers that want it.
type offer struct {
	event  *wire.Event
	topics []Topic
	tried  map[int64]bool // by ticket
}

// queues holds waiters by topic, each in order of arrival.
type queues map[Topic]*list.List

type waiters struct {
	mu       *sync.Mutex
	tickets  int64
	count    int
	watchers queues // an event wakes all that want it
	takers   queues // an event wakes one
}

func newWaiters() waiters {
	return waiters{mu: new(sync.Mutex), watchers: queues{}, takers: queues{}}
}

// add queues a waiter on each topic. Removing it passes its offers on.
func (ws *waiters) add(q queues, topics []Topic, wants func(*wire.Event) bool) (_ *waiter, remove func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.tickets++
	ws.count++
	w := &waiter{ticket: ws.tickets, wants: wants, woken: make(chan struct{}, 1)}
	places := make([]*list.Element, len(topics))
	for i, topic := range topics {
		if q[topic] == nil {
			q[topic] = list.New()
		}
		places[i] = q[topic].PushBack(w)
	}

	return w, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		ws.count--
		for i, topic := range topics {
			q[topic].Remove(places[i])
			if q[topic].Len() == 0 {
				delete(q, topic)
			}
		}
		for _, o := range w.offers {
			ws.offer(o)
		}
	}
}

// on yields the waiters on a topic, in order of arrival.
func (q queues) on(topic Topic) iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		if queue := q[topic]; queue != nil {
			for place := queue.Front(); place != nil; place = place.Next() {
				if !yield(place.Value.(*waiter)) {
					return
				}
			}
		}
	}
}

func (q queues) wakeAll() {
	for topic := range q {
		for w := range q.on(topic) {
			signal(w.woken)
		}
	}
}

func (ws *waiters) wake(e *wire.Event, topics []Topic) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if e.UpsetsAll() {
		ws.watchers.wakeAll()
		ws.takers.wakeAll()
	}
	for _, topic := range topics {
		for w := range ws.watchers.on(topic) {
			if w.wants(e) {
				signal(w.woken)
			}
		}
	}
	if e.OpensTask() {
		ws.offer(offer{event: e, topics: topics, tried: map[int64]bool{}})
	}
}

// offer gives a task to the idle taker that has waited longest, of those that have not had it.
// If all are busy with other offers, it queues behind one, which passes it on if it leaves.
func (ws *waiters) offer(o offer) {
	var idle, busy *waiter
	for _, topic := range o.topics {
		for w := range ws.takers.on(topic) {
			if o.tried[w.ticket] || !w.wants(o.event) {
				continue
			}
			if len(w.offers) == 0 {
				idle = earlier(idle, w)
				break
			}
			busy = earlier(busy, w)
		}
	}
	if chosen := cmp.Or(idle, busy); chosen != nil {
		o.tried[chosen.ticket] = true
		chosen.offers = append(chosen.offers, o)
		signal(chosen.woken)
	}
}

// earlier returns the waiter that arrived first. a may be nil.
func earlier(a, b *waiter) *waiter {
	if a != nil && a.ticket < b.ticket {
		return a
	}
	return b
}

// Waiting is the number of calls that wait now.
func (f *Follower) Waiting() int {
	f.waiters.mu.Lock()
	defer f.waiters.mu.Unlock()
	return f.waiters.count
}

// Wait calls look, and again after each event on the topics that it wants, until look finds
// something or until is done. It is listening before it first looks, so no event can slip between.
func (f *Follower) Wait(
	until context.Context, topics []Topic, wants func(*wire.Event) bool, look func() (found bool, err error),
) error {
	w, remove := f.waiters.add(f.waiters.watchers, topics, wants)
	defer remove()
	for {
		found, err := look()
		if found || err != nil {
			return err
		}
		if !w.sleep(until) {
			return nil
		}
	}
}

func (w *waiter) sleep(until context.Context) (woken bool) {
	resume := throttle.Pause(until)
	defer resume()

	select {
	case <-w.woken:
		return until.Err() == nil
	case <-until.Done():
		return false
	}
}

// WaitToTake calls take, and again whenever a task that passes the filter is offered to this
// caller, until take wins one or until is done. Each task is offered to one caller at a time.
func (f *Follower) WaitToTake(until context.Context, filter wire.Filter, take func() (won wire.ID, err error)) error {
	ws := &f.waiters
	w, remove := ws.add(ws.takers, ForFilter(filter), func(e *wire.Event) bool { return filter.Matches(e.Root) })
	defer remove()
	for {
		ws.mu.Lock()
		offered := slices.Clone(w.offers)
		ws.mu.Unlock()

		won, err := take()
		if won != 0 || err != nil {
			f.settle(w, won, false)
			return err
		}
		for _, o := range offered {
			f.settle(w, o.event.Thread, f.stillFree(until, o.event.Thread))
		}
		if !w.sleep(until) {
			return nil
		}
	}
}

// stillFree tells a task that someone else took from one that this caller passed over.
func (f *Follower) stillFree(ctx context.Context, id wire.ID) bool {
	claimable, err := f.store.Claimable(ctx, id)
	return claimable || err != nil // in doubt, the next caller gets its turn
}

// settle ends a waiter's oldest offer of a task, and gives it to the next in line if asked to.
func (f *Follower) settle(w *waiter, task wire.ID, passOn bool) {
	f.waiters.mu.Lock()
	defer f.waiters.mu.Unlock()

	i := slices.IndexFunc(w.offers, func(o offer) bool { return o.event.Thread == task })
	if i < 0 {
		return
	}
	if passOn {
		f.waiters.offer(w.offers[i])
	}
	w.offers = slices.Delete(w.offers, i, i+1)
}
