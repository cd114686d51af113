package stream

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// keepAlive shows proxies and the page that a quiet stream is alive. It is no comment, which a page would not see.
const keepAlive = "event: alive\n\n"

// wake has the channel rendered soon. The caller holds the lock.
func (h *Hub) wake(c *channel) {
	c.due = true
	if !c.busy {
		c.busy = true
		h.workers.Go(func() { h.renderWhileDue(c) })
	}
}

// renderWhileDue is a channel's goroutine. Events that arrive during a pause are rendered together.
func (h *Hub) renderWhileDue(c *channel) {
	for {
		events, position, due := h.takePending(c)
		if !due {
			return
		}
		h.render(c, events, position)

		select {
		case <-time.After(c.source.Pace):
		case <-h.ctx.Done():
		}
	}
}

// takePending returns what the channel has to render. If that is nothing, its goroutine must end.
func (h *Hub) takePending(c *channel) (events []*wire.Event, position int64, due bool) {
	h.mu.Lock()
	defer h.mu.Unlock()

	events = c.pending
	due = c.due && h.isOpen(c)

	c.pending = nil
	c.due = false
	c.busy = due
	return events, c.seen, due
}

func (h *Hub) render(c *channel, events []*wire.Event, position int64) {
	update, renderErr := c.source.Render(h.ctx, events)

	h.mu.Lock()
	defer h.mu.Unlock()

	if !h.isOpen(c) {
		return // Its readers have gone.
	}

	text, err := encode(position, c.dropKnownPanels(update), renderErr)
	if err != nil {
		h.logger.Warn("open pages were not updated, and will reconnect", "error", err)
		h.end(c)
		return
	}
	if text != nil {
		c.publish(text)
	}
}

// encode makes a message of what a source rendered, or nil if that is nothing. Position is its id,
// from which a dropped stream resumes.
func encode(position int64, update Update, renderErr error) ([]byte, error) {
	var id string
	if position != 0 {
		id = "id: " + strconv.FormatInt(position, 10) + "\n"
	}

	if errors.Is(renderErr, ErrTooMuch) {
		return []byte(id + "event: outdated\ndata:\n\n"), nil
	}
	if renderErr != nil {
		return nil, renderErr
	}

	html := update.Changes + strings.Join(update.Panels, "")
	if html == "" {
		return nil, nil
	}

	// HTML reads all three line ends alike, and each would end a data line.
	lines := strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(html)
	return []byte(id + "data: " + lines + "\n\n"), nil
}
