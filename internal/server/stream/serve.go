package stream

import (
	"context"
	"net/http"
	"time"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

const (
	// A reader that is slower than this is dropped, and resumes when it can.
	writeTimeout = 15 * time.Second
	maxBehind    = 64 // messages
)

// Serve streams a source's changes after a position, until the reader leaves, allowed turns false
// or the hub closes. An error means that nothing was sent.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, source Source, since int64, allowed func() bool) error {
	c, next := h.join(source)
	if c == nil {
		return wire.Unavailable.Errorf("This instance is stopping. Try again in a few seconds.")
	}
	defer h.leave(c)

	text, err := h.catchUp(r.Context(), source, since)
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")

	for send(w, text) {
		// The turn is never taken again, since what follows is shared with the other readers.
		throttle.Pause(r.Context())

		select {
		case <-r.Context().Done():
			return nil
		case <-next.ready:
		}

		behind := c.sent.Load() - next.number
		if next.text == nil || behind > maxBehind || !allowed() {
			break
		}

		text = next.text
		next = next.next
	}
	return nil
}

// catchUp renders what a reader has missed. The reader has joined its channel, which has whatever comes later.
func (h *Hub) catchUp(ctx context.Context, source Source, since int64) ([]byte, error) {
	position := h.log.Position()
	update, renderErr := h.renderMissed(ctx, source, since)

	text, err := encode(position, update, renderErr)
	if text == nil {
		text = []byte(keepAlive)
	}
	return text, err
}

func (h *Hub) renderMissed(ctx context.Context, source Source, since int64) (Update, error) {
	if since < h.log.LastLeap() {
		return Update{}, ErrTooMuch
	}
	if since >= h.start && h.log.Unchanged(since, source.Topics...) {
		return Update{}, nil
	}
	if source.Missed == nil {
		return source.Render(ctx, nil)
	}

	missed, err := source.Missed(ctx, since)
	if err != nil {
		return Update{}, err
	}
	return source.Render(ctx, missed)
}

// send writes one message, and reports whether the reader is still there.
func send(w http.ResponseWriter, text []byte) bool {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // a writer without deadlines still streams
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()

	if _, err := w.Write(text); err != nil {
		return false
	}
	return control.Flush() == nil
}
