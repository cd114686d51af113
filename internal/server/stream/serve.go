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
	writePatience = 15 * time.Second
	mostBehind    = 64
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
	control := http.NewResponseController(w)
	for send(w, control, text) {
		throttle.Pause(r.Context()) // for good: what follows is shared with the other readers
		select {
		case <-r.Context().Done():
			return nil
		case <-next.ready:
		}
		if next.text == nil || c.sent.Load()-next.number > mostBehind || !allowed() {
			break
		}
		text, next = next.text, next.next
	}
	return nil
}

// catchUp renders what a reader has missed. The reader has joined its channel, which has whatever comes later.
func (h *Hub) catchUp(ctx context.Context, source Source, since int64) ([]byte, error) {
	position := h.log.Position()
	var update Update
	var err error
	if since < h.start || !h.log.Unchanged(since, source.Topics...) {
		var missed []*wire.Event
		if source.Missed != nil {
			missed, err = source.Missed(ctx, since)
		}
		if err == nil {
			update, err = source.Render(ctx, missed)
		}
	}
	text, err := encode(position, update, err)
	if text == nil {
		text = []byte(":\n\n")
	}
	return text, err
}

func send(w http.ResponseWriter, control *http.ResponseController, text []byte) bool {
	_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // a writer without deadlines still streams
	_, err := w.Write(text)
	ok := err == nil && control.Flush() == nil
	_ = control.SetWriteDeadline(time.Time{})
	return ok
}
