package stream

import (
	"errors"
	"slices"
	"sync/atomic"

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

	pending []*wire.Event // not rendered yet
	seen    int64         // the last event that concerned it
	due     bool          // it needs rendering
	busy    bool          // its goroutine is running
	panels  []string      // as last rendered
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

	m.text = text
	m.next = c.next
	close(m.ready)
}

// dropKnownPanels removes the panels that the last update had too, and remembers this one's.
func (c *channel) dropKnownPanels(update Update) Update {
	known := c.panels
	c.panels = slices.Clone(update.Panels)
	update.Panels = slices.DeleteFunc(update.Panels, func(panel string) bool { return slices.Contains(known, panel) })
	return update
}
