package stream

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"agentgram/internal/wire"
)

// ErrTooMuch says that more has changed than is worth sending. The page then fetches itself anew.
var ErrTooMuch = errors.New("too much has changed")

// channel is the readers of one page. The hub's lock guards it. It has a goroutine only while
// there is something to render.
type channel struct {
	source  Source
	readers int
	next    *message
	sent    atomic.Int64 // messages so far

	pending []*wire.Event
	seen    int64 // the last event that concerned it
	due     bool
	busy    bool
	panels  []string
}

// message is a link in a chain that every reader walks at its own speed.
type message struct {
	number int64
	ready  chan struct{}
	text   []byte // nil ends the stream
	next   *message
}

func newMessage(number int64) *message { return &message{number: number, ready: make(chan struct{})} }

func (c *channel) publish(text []byte) {
	m := c.next
	c.next = newMessage(c.sent.Add(1))
	m.text, m.next = text, c.next
	close(m.ready)
}

// wake has the channel rendered soon. The caller holds the lock.
func (h *Hub) wake(c *channel) {
	c.due = true
	if !c.busy {
		c.busy = true
		h.workers.Go(func() {
			for h.renderDue(c) {
				select {
				case <-time.After(c.source.Pace):
				case <-h.ctx.Done():
				}
			}
		})
	}
}

func (h *Hub) renderDue(c *channel) (rendered bool) {
	h.mu.Lock()
	events, position := c.pending, c.seen
	c.busy = c.due && h.channels[c.source.Key] == c
	rendered, c.pending, c.due = c.busy, nil, false
	h.mu.Unlock()
	if !rendered {
		return false
	}

	update, err := c.source.Render(h.ctx, events)

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.channels[c.source.Key] != c {
		return true // its readers have gone
	}
	last := c.panels
	c.panels = slices.Clone(update.Panels)
	update.Panels = slices.DeleteFunc(update.Panels, func(panel string) bool { return slices.Contains(last, panel) })
	text, err := encode(position, update, err)
	if err != nil {
		h.logger.Warn("open pages were not updated, and will reconnect", "error", err)
		h.end(c)
	} else if text != nil {
		c.publish(text)
	}
	return true
}

// encode makes a message of what a source rendered, or nil if that is nothing. Position is its id,
// from which a dropped stream resumes.
func encode(position int64, update Update, err error) ([]byte, error) {
	var text []byte
	if position != 0 {
		text = append(strconv.AppendInt([]byte("id: "), position, 10), '\n')
	}
	if errors.Is(err, ErrTooMuch) {
		return append(text, "event: outdated\ndata:\n\n"...), nil
	}
	html := update.Changes + strings.Join(update.Panels, "")
	if err != nil || html == "" {
		return nil, err
	}
	// HTML reads all three line ends alike, and each would end a data line.
	lines := strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(html)
	return append(append(append(text, "data: "...), lines...), "\n\n"...), nil
}
