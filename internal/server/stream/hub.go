// Package stream keeps open pages up to date through server-sent events. All readers of one page
// share a channel, so a change is read and rendered once however many are watching.
package stream

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

// Source describes the changes to one page.
type Source struct {
	Key    string        // the same for all pages that can share messages
	Topics []live.Topic  // the events that concern it
	Pace   time.Duration // the least time between two messages
	Timed  bool          // time alone changes it, so it is also rendered without events

	// Render shows the present state of whatever the events touched, so a repeat does no harm.
	Render func(ctx context.Context, events []*wire.Event) (Update, error)
	// Missed returns events that stand for all that concerned the page after a position,
	// or ErrTooMuch. It is nil where Render needs no events.
	Missed func(ctx context.Context, since int64) ([]*wire.Event, error)
}

// Update is HTML for an open page.
type Update struct {
	Changes string   // always sent
	Panels  []string // each is sent unless it was in the last update too
}

// Hub routes the log's events to the channels that have readers.
type Hub struct {
	log    *live.Follower
	logger *slog.Logger
	start  int64 // the follower knows nothing of what came before

	mu       sync.Mutex
	channels map[string]*channel
	byTopic  map[live.Topic]map[*channel]struct{}

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// tickEvery is how often a quiet stream shows that it is alive. A page that misses two ticks says that it is offline.
const tickEvery = 10 * time.Second

// NewHub starts listening to the log.
func NewHub(log *live.Follower, logger *slog.Logger) *Hub {
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{
		log:      log,
		logger:   logger,
		start:    log.Position(),
		channels: map[string]*channel{},
		byTopic:  map[live.Topic]map[*channel]struct{}{},
		ctx:      ctx,
		stop:     stop,
	}

	log.Listen(h.route)
	h.workers.Go(h.tickUntilClosed)
	return h
}

// Close ends every stream. Their pages reconnect, to this instance or another, and miss nothing.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	for _, c := range h.channels {
		h.end(c)
	}
	h.mu.Unlock()
	h.workers.Wait()
}

func (h *Hub) route(events []wire.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if len(h.channels) == 0 {
		return
	}
	for i := range events {
		e := &events[i]
		if e.Type == wire.Leapt {
			h.outdateAll(e.Seq)
		}
		for _, topic := range live.TopicsOf(e) {
			for c := range h.byTopic[topic] {
				if e.Seq > c.seen {
					c.pending = append(c.pending, e)
					c.seen = e.Seq
					h.wake(c)
				}
			}
		}
	}
}

// outdateAll has every open page fetch itself anew. The caller holds the lock.
func (h *Hub) outdateAll(position int64) {
	text, _ := encode(position, Update{}, ErrTooMuch)
	for _, c := range h.channels {
		c.pending = nil
		c.seen = position
		c.publish(text)
	}
}

func (h *Hub) tickUntilClosed() {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()

	for {
		select {
		case <-h.ctx.Done():
			return
		case <-ticker.C:
			h.tick()
		}
	}
}

func (h *Hub) tick() {
	h.mu.Lock()
	defer h.mu.Unlock()

	for _, c := range h.channels {
		c.publish([]byte(keepAlive))
		if c.source.Timed {
			h.wake(c)
		}
	}
}

// join returns the source's channel and the place of its next message, or nil once the hub is closed.
func (h *Hub) join(source Source) (*channel, *message) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if h.ctx.Err() != nil {
		return nil, nil
	}

	c := h.channels[source.Key]
	if c == nil {
		c = h.open(source)
	}

	c.readers++
	c.panels = nil // the newcomer's may differ from those last sent
	return c, c.next
}

// open makes the channel of a source. The caller holds the lock.
func (h *Hub) open(source Source) *channel {
	c := &channel{source: source, next: newMessage(0)}
	h.channels[source.Key] = c

	for _, topic := range source.Topics {
		if h.byTopic[topic] == nil {
			h.byTopic[topic] = map[*channel]struct{}{}
		}
		h.byTopic[topic][c] = struct{}{}
	}
	return c
}

// isOpen is false once a channel has ended, even if its page has a new one. The caller holds the lock.
func (h *Hub) isOpen(c *channel) bool { return h.channels[c.source.Key] == c }

func (h *Hub) leave(c *channel) {
	h.mu.Lock()
	defer h.mu.Unlock()

	c.readers--
	if c.readers == 0 {
		h.end(c)
	}
}

// end forgets a channel and sends its readers away. The caller holds the lock.
func (h *Hub) end(c *channel) {
	if !h.isOpen(c) {
		return
	}

	delete(h.channels, c.source.Key)
	for _, topic := range c.source.Topics {
		delete(h.byTopic[topic], c)
		if len(h.byTopic[topic]) == 0 {
			delete(h.byTopic, topic)
		}
	}
	c.publish(nil)
}
