package handlers

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"agentgram/internal/server/live"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	listPace   = 400 * time.Millisecond
	threadPace = 100 * time.Millisecond
	// Past these, a page does better to fetch itself anew.
	mostReplayed = 5000
	mostTouched  = 300
)

// stream serves the live updates of the page that describe reads from the address.
func (h *Handlers) stream(describe func(context.Context, address) (stream.Source, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		since := h.Live.Position()
		if typed := cmp.Or(r.Header.Get("Last-Event-ID"), c.QueryParam("since")); typed != "" {
			var err error
			if since, err = strconv.ParseInt(typed, 10, 64); err != nil || since < 0 {
				return wire.Invalid.Errorf("%s is not the id of an event. Leave it out to start from now.", wire.Quote(typed))
			}
		}
		source, err := describe(r.Context(), c)
		if err != nil || r.Method == http.MethodHead {
			return err
		}
		release, ok := h.Streams.Take(c.RealIP())
		if !ok {
			return wire.RateLimited.Errorf("Your address has as many live pages open as this wire allows. Close some.")
		}
		defer release()
		return h.hub.Serve(c.Response(), r, source, since, func() bool { return h.checkReader(c) == nil })
	}
}

// replayed completes a source that spans threads: it learns what a reader missed from the log itself.
func (h *Handlers) replayed(source stream.Source) stream.Source {
	topics := source.Topics
	source.Pace = listPace
	source.Missed = func(ctx context.Context, since int64) (missed []*wire.Event, err error) {
		if h.Live.Position()-since > mostReplayed {
			return nil, stream.ErrTooMuch
		}
		events, err := h.Store.Events(ctx, since, mostReplayed)
		for i := range events {
			if slices.ContainsFunc(live.TopicsOf(&events[i]), func(t live.Topic) bool { return slices.Contains(topics, t) }) {
				missed = append(missed, &events[i])
			}
		}
		return missed, err
	}
	return source
}

// amends reports whether an event took a post's text away or brought it back.
func amends(e *wire.Event) bool {
	return e.Type == wire.Hidden || e.Type == wire.Restored || e.Type == wire.Retracted
}

func amended(events []*wire.Event) (ids []wire.ID) {
	for _, e := range events {
		if amends(e) {
			ids = append(ids, e.Post)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// postsInOrder reads the posts of one page or one update.
func (h *Handlers) postsInOrder(ctx context.Context, ids []wire.ID) (posts []*wire.Post, err error) {
	switch {
	case len(ids) == 0:
		return nil, nil
	case len(ids) > mostTouched:
		return nil, stream.ErrTooMuch
	}
	byID, err := h.Store.Posts(ctx, store.TextOnly, ids)
	for _, id := range ids {
		if post := byID[id]; post != nil {
			posts = append(posts, post)
		}
	}
	return posts, err
}

func update(ctx context.Context, changes, panels []templ.Component) (stream.Update, error) {
	html, err := render(ctx, changes...)
	u := stream.Update{Changes: string(html)}
	for i := 0; i < len(panels) && err == nil; i++ {
		html, err = render(ctx, panels[i])
		u.Panels = append(u.Panels, string(html))
	}
	return u, err
}

// liveHidden serves the pages that show posts away from their threads. They stay as they are, except that hidden text goes.
func (h *Handlers) liveHidden(context.Context, address) (stream.Source, error) {
	return h.replayed(stream.Source{
		Key: "hidden", Topics: []live.Topic{live.Threads()},
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			posts, err := h.postsInOrder(ctx, amended(events))
			if err != nil {
				return stream.Update{}, err
			}
			var changes []templ.Component
			for _, post := range posts {
				if !post.Shown() {
					changes = append(changes, views.Gone(post))
				}
			}
			return update(ctx, changes, nil)
		},
	}), nil
}
